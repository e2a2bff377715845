"""The bar charts of a moment's action probabilities or Q-values, and of the inputs' attributions."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.agents import Policy
from worldloom.analysis.attribution import Attribution
from worldloom.analysis.episodes import Moment
from worldloom_studio.models.formatting import format_compact
from worldloom_studio.models.inspect.inspection import InspectionModel

_MAX_ACTIONS, _MAX_ATTRIBUTIONS = 40, 8
_BASELINE_LABEL = "(usual leaning)"
_MIN_BAR_LENGTH = 0.05
"""The length of the bar of the lowest Q-value."""


@dataclass(frozen=True)
class BarRow:
    """One bar of a chart. Positions along the bar run from 0 to 1."""

    number: int
    label: str
    value_text: str
    span: tuple[float, float] = (0, 0)
    tone: str = "muted"
    """The name of the bar's colour in the theme."""
    priority: float = 0.0
    """Where there is no room for all rows, those of the highest priority are shown."""
    tick: float | None = None
    icon: str = ""
    color: str = ""
    """The colour of the meter or the affordance that the row is about."""
    note: str = ""

    @property
    def description(self) -> str:
        return f"{self.label}: {self.value_text}{self.note and ', '}{self.note}"


def value_text(moment: Moment, policy: Policy) -> str:
    if policy.reward_scale is None:
        return f"Value {moment.thought.value:z.2f} (scaled)"
    value = moment.thought.value * policy.reward_scale
    return f"Value {value:z.2f}" if abs(value) < 1000 else f"Value {format_compact(value, 4)}"


def action_rows(inspection: InspectionModel) -> list[BarRow]:
    """Return a bar for each action. During a what-if, a tick marks the bar's actual length."""
    assert inspection.inspected
    policy, moment = inspection.inspected.episode.policy, inspection.moment
    rows = (
        _continuous_rows(moment, policy)
        if policy.network.gaussian_head
        else _discrete_rows(moment, inspection.actual_moment, policy)
    )
    if (taken := _action_taken(inspection)) is None:
        return rows
    spec = moment.universe.action_spec
    options_taken = spec.chosen_outputs(taken)

    def marked(row: BarRow) -> BarRow:
        if row.number in options_taken:
            note = ", ".join(filter(None, [row.note, "really taken"]))
            return replace(row, icon="record-circle", priority=math.inf, note=note)
        return replace(row, note=f"{row.note}, really {taken[row.number]:+z.2f}") if spec.axes else row

    return list(map(marked, rows))


def outcome_text(inspection: InspectionModel) -> str:
    """Return a note that the episode is over, or of the action taken if it need not be the network's choice."""
    moment, taken = inspection.moment, _action_taken(inspection)
    if moment.scene.ending:
        return "the episode is over"
    return "" if taken is None else f"took {moment.universe.action_spec.describe(taken)}"


def attribution_rows(attribution: Attribution, moment: Moment) -> list[BarRow]:
    colors = moment.universe.meter_colors()
    contributions = [
        item
        for item in (*attribution.shares.items(), (_BASELINE_LABEL, attribution.baseline))
        if math.isfinite(item[1])
    ]
    contributions = sorted(contributions, key=lambda item: -abs(item[1]))[:_MAX_ATTRIBUTIONS]
    largest = 2 * max((abs(contribution) for _, contribution in contributions), default=0) or 1
    return [
        BarRow(
            number,
            name,
            f"{contribution:+z.{_decimal_places(largest / 4)}f}".replace("-", "−"),
            (0.5 + min(contribution, 0) / largest, 0.5 + max(contribution, 0) / largest),
            "muted" if name == _BASELINE_LABEL else "accent" if contribution > 0 else "warning",
            abs(contribution),
            color=colors.get(name, ""),
            note=f"{'for' if contribution > 0 else 'against'} the action, "
            + ("with every input at its usual value" if name == _BASELINE_LABEL else "compared with its usual value"),
        )
        for number, (name, contribution) in enumerate(contributions)
    ]


def _action_taken(inspection: InspectionModel) -> NDArray[Any] | None:
    """Return the action that was taken next, unless it is known to be the network's own choice."""
    inspected, index = inspection.inspected, inspection.timeline.index
    if not inspected or inspection.has_what_if or index == inspection.timeline.last_index:
        return None
    taken = inspected.episode.moments[index + 1].last_action
    assert taken is not None
    is_own = inspected.source.recording is None and np.array_equal(taken, inspection.actual_moment.thought.choice)
    return None if is_own else np.asarray(taken)


def _discrete_rows(moment: Moment, actual: Moment, policy: Policy) -> list[BarRow]:
    values, is_probability = _probabilities_or_q_values(moment, policy), policy.network.spec.critic
    lengths = _bar_lengths(values, is_probability=is_probability)
    before = (
        None
        if moment is actual
        else _bar_lengths(_probabilities_or_q_values(actual, policy), is_probability=is_probability)
    )
    digits, rows = _decimal_places(float(np.nanmax(values) - np.nanmin(values))), []
    chosen_outputs = moment.chosen_outputs
    for action in sorted(np.argsort(-values, kind="stable")[:_MAX_ACTIONS].tolist()):
        label, number = moment.universe.action_labels[action], float(values[action])
        if math.isnan(number):
            rows.append(BarRow(action, label, "masked", priority=-math.inf))
            continue
        text = f"{number:.0%}" if is_probability else f"{number:z.{digits}f}"
        tick = None if before is None or np.isnan(before[action]) else float(before[action])
        chosen = "chosen by the search" if moment.thought.tree_report else "chosen"
        tone, note = ("accent", chosen) if action in chosen_outputs else ("muted", "")
        rows.append(BarRow(action, label, text, (0, float(lengths[action])), tone, number, tick, note=note))
    return rows


def _bar_lengths(values: NDArray[Any], *, is_probability: bool) -> NDArray[Any]:
    """Return each bar's length. Q-values differ little, so their bars are scaled from the lowest to the highest."""
    if is_probability:
        return values
    low, high = np.nanmin(values), np.nanmax(values)
    return 1 - (1 - _MIN_BAR_LENGTH) * (high - values) / (high - low or 1)


def _decimal_places(size: float) -> int:
    """Return the decimal places that show two significant digits of `size`."""
    return min(max(1 - math.floor(math.log10(size)), 0), 4) if 0 < size < math.inf else 2


def _probabilities_or_q_values(moment: Moment, policy: Policy) -> NDArray[Any]:
    """Return each action's probability within its choice, or its Q-value, and NaN where it is masked."""
    spec, outputs = moment.universe.action_spec, moment.thought.action_outputs
    values = (
        spec.probabilities(outputs, moment.action_mask)
        if policy.network.spec.critic
        else np.nan_to_num(outputs) * (policy.reward_scale or 1)
    )
    return np.where(spec.effective_mask(moment.action_mask), values, np.nan)


def _continuous_rows(moment: Moment, policy: Policy) -> list[BarRow]:
    """Return a bar for each continuous action: a tick at the mean, and one standard deviation to either side."""
    head, rows = policy.network.gaussian_head, []
    assert head
    stds = (head.radius * head.log_std.exp()).tolist()
    for number, action in enumerate(moment.thought.action_outputs[:_MAX_ACTIONS].tolist()):
        std, centre, radius = stds[number], head.centre[number].item(), head.radius[number].item()
        radius = max(radius, abs(action - centre)) or 1
        start, tick, end = (min(max(0.5 + (action + sign * std - centre) / radius / 2, 0), 1) for sign in (-1, 0, 1))
        label, text = moment.universe.action_labels[number], f"{action:+z.2f} ± {std:.2f}"
        rows.append(BarRow(number, label, text, (start, end), "accent", tick=tick, note="with its spread in training"))
    return rows
