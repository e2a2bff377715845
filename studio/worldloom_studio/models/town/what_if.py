"""A town's what-if sliders: its meters and its hour."""

from worldloom.agents import Policy
from worldloom.analysis.episodes import Episode, Moment
from worldloom.analysis.supposing import supposed
from worldloom.kinds.town.tables import HOURS_PER_DAY
from worldloom.kinds.town.universe import Appearance, Town
from worldloom_studio.models.forms.numbers import NumberRange
from worldloom_studio.models.inspect.what_if import WhatIfSlider


def sliders(town: Town, episode: Episode) -> list[WhatIfSlider]:
    meters = [_meter_slider(number, look, episode.policy) for number, look in enumerate(town.meters)]
    return [*meters, _hour_slider(episode.policy)] if town.rules.clock else meters


def _meter_slider(number: int, look: Appearance, policy: Policy) -> WhatIfSlider:
    def with_value(moment: Moment, value: float) -> Moment:
        return supposed(moment, policy, meters={look.name: value})

    return WhatIfSlider(
        look.name, NumberRange(), lambda moment: round(moment.scene.gauges[number].value, 2), with_value, look.color
    )


def _hour_slider(policy: Policy) -> WhatIfSlider:
    def with_value(moment: Moment, value: float) -> Moment:
        return supposed(moment, policy, hour=round(value))

    return WhatIfSlider(
        "hour", NumberRange(0, HOURS_PER_DAY - 1, is_integer=True), lambda moment: moment.scene.hour or 0, with_value
    )
