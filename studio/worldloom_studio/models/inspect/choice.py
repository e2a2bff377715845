"""The bar charts of a moment's action probabilities or Q-values, and of the inputs' attributions."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.agents import Policy
from worldloom.analysis.attribution import Attribution
from worldloom.analysis.episodes import Moment
from worldloom_studio.models.inspect.inspection import Inspection
from worldloom_studio.models.wording import compact

_MOST_ACTIONS, _MOST_REASONS = 40, 8
_USUAL = "(usual leaning)"
_STUB = 0.05
"""The length of the bar of the lowest Q-value."""


@dataclass(frozen=True)
class Row:
    """One bar of a chart. Positions along the bar run from 0 to 1."""

    number: int
    label: str
    figure: str
    span: tuple[float, float] = (0, 0)
    tone: str = "muted"
    """The name of the bar's colour in the theme."""
    weight: float = 0.0
    """Where there is no room for all rows, those of the highest priority are shown."""
    tick: float | None = None
    icon: str = ""
    color: str = ""
    """The colour of the meter or the affordance that the row is about."""
    remark: str = ""

    @property
    def words(self) -> str:
        return f"{self.label}: {self.figure}{self.remark and ', '}{self.remark}"


def value_words(moment: Moment, policy: Policy) -> str:
    if policy.reward_scale is None:
        return f"Value {moment.thought.value:z.2f} (scaled)"
    value = moment.thought.value * policy.reward_scale
    return f"Value {value:z.2f}" if abs(value) < 1000 else f"Value {compact(value, 4)}"


def action_rows(inspection: Inspection) -> list[Row]:
    """Return a bar for each action. During a what-if, a tick marks the bar's actual length."""
    assert inspection.subject
    policy, moment = inspection.subject.episode.policy, inspection.moment
    rows = _levers(moment, policy) if policy.network.gaussian_head else _bars(moment, inspection.actual, policy)
    if (taken := _taken(inspection)) is None:
        return rows
    if policy.network.gaussian_head:
        return [replace(row, remark=f"{row.remark}, really {taken[row.number]:+z.2f}") for row in rows]
    return [
        replace(
            row, icon="record-circle", weight=math.inf, remark=", ".join(filter(None, [row.remark, "really taken"]))
        )
        if row.number == taken
        else row
        for row in rows
    ]


def outcome_words(inspection: Inspection) -> str:
    """Return a note that the episode is over, or of the action taken if it need not be the network's choice."""
    moment, taken = inspection.moment, _taken(inspection)
    if moment.scene.ending:
        return "the episode is over"
    if taken is None:
        return ""
    if taken.ndim:
        return "took " + " ".join(f"{number:+z.2f}" for number in taken[:4])
    return f"took {moment.universe.action_labels[int(taken)]}"


def reason_rows(attribution: Attribution, moment: Moment) -> list[Row]:
    colors = moment.universe.meter_colors()
    shares = [item for item in (*attribution.shares.items(), (_USUAL, attribution.usual)) if math.isfinite(item[1])]
    shares = sorted(shares, key=lambda item: -abs(item[1]))[:_MOST_REASONS]
    largest = 2 * max((abs(share) for _, share in shares), default=0) or 1
    return [
        Row(
            number,
            name,
            f"{share:+z.{_digits(largest / 4)}f}".replace("-", "−"),
            (0.5 + min(share, 0) / largest, 0.5 + max(share, 0) / largest),
            "muted" if name == _USUAL else "accent" if share > 0 else "warning",
            abs(share),
            color=colors.get(name, ""),
            remark=f"{'for' if share > 0 else 'against'} the action, "
            + ("with every input at its usual value" if name == _USUAL else "compared with its usual value"),
        )
        for number, (name, share) in enumerate(shares)
    ]


def _taken(inspection: Inspection) -> NDArray[Any] | None:
    """Return the action that was taken next, unless it is known to be the network's own choice."""
    subject, index = inspection.subject, inspection.timeline.index
    if not subject or inspection.is_supposing or index == inspection.timeline.last:
        return None
    taken = subject.episode.moments[index + 1].last_action
    assert taken is not None
    is_own = subject.source.recording is None and np.array_equal(taken, inspection.actual.thought.choice)
    return None if is_own else np.asarray(taken)


def _bars(moment: Moment, actual: Moment, policy: Policy) -> list[Row]:
    numbers, is_chance = _numbers(moment, policy), policy.network.blueprint.critic
    ends = _ends(numbers, is_chance=is_chance)
    before = None if moment is actual else _ends(_numbers(actual, policy), is_chance=is_chance)
    digits, rows = _digits(float(np.nanmax(numbers) - np.nanmin(numbers))), []
    for action in sorted(np.argsort(-numbers, kind="stable")[:_MOST_ACTIONS].tolist()):
        label, number = moment.universe.action_labels[action], float(numbers[action])
        if math.isnan(number):
            rows.append(Row(action, label, "masked", weight=-math.inf))
            continue
        figure = f"{number:.0%}" if is_chance else f"{number:z.{digits}f}"
        tick = None if before is None or np.isnan(before[action]) else float(before[action])
        chosen = "chosen by the search" if moment.thought.deliberation else "chosen"
        tone, remark = ("accent", chosen) if action == moment.thought.choice else ("muted", "")
        rows.append(Row(action, label, figure, (0, float(ends[action])), tone, number, tick, remark=remark))
    return rows


def _ends(numbers: NDArray[Any], *, is_chance: bool) -> NDArray[Any]:
    """Return each bar's length. Q-values differ little, so their bars are scaled from the lowest to the highest."""
    if is_chance:
        return numbers
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    return 1 - (1 - _STUB) * (high - numbers) / (high - low or 1)


def _digits(size: float) -> int:
    """Return the decimal places that show two significant digits of `size`."""
    return min(max(1 - math.floor(math.log10(size)), 0), 4) if 0 < size < math.inf else 2


def _numbers(moment: Moment, policy: Policy) -> NDArray[Any]:
    """Return each action's probability or Q-value, and NaN where it is masked."""
    allowed = moment.allowed | ~moment.allowed.any()
    scores = np.where(allowed, np.nan_to_num(moment.thought.scores), np.nan)
    if not policy.network.blueprint.critic:
        return scores * (policy.reward_scale or 1)
    odds = np.exp(scores - np.nanmax(scores))
    return odds / np.nansum(odds)


def _levers(moment: Moment, policy: Policy) -> list[Row]:
    """Return a bar for each continuous action: a tick at the mean, and one standard deviation to either side."""
    box, rows = policy.network.gaussian_head, []
    assert box
    spreads = (box.radius * box.log_std.exp()).tolist()
    for number, action in enumerate(moment.thought.scores[:_MOST_ACTIONS].tolist()):
        spread, centre, radius = spreads[number], box.centre[number].item(), box.radius[number].item()
        radius = max(radius, abs(action - centre)) or 1
        start, tick, end = (min(max(0.5 + (action + way * spread - centre) / radius / 2, 0), 1) for way in (-1, 0, 1))
        label, figure = moment.universe.action_labels[number], f"{action:+z.2f} ± {spread:.2f}"
        rows.append(Row(number, label, figure, (start, end), "accent", tick=tick, remark="with its spread in training"))
    return rows
