"""Compute the inspected map's overlay in the background: value, policy, visits, deaths, novelty or field of view."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from worldloom.analysis.episodes import Moment
from worldloom.analysis.habits import VisitStats
from worldloom.analysis.maps import IntrinsicRewardMap, Lattice, appraise, everywhere, visible_points
from worldloom.analysis.supposing import town_of
from worldloom.kinds.town.compiler.geometry import Point
from worldloom.kinds.town.tables import ActionKind
from worldloom_studio.models.formatting import format_compact, join_dotted, join_truncated, pluralise
from worldloom_studio.models.inspect.custom_overlay import CustomOverlay
from worldloom_studio.models.inspect.habit_rollouts import episodes_text, habits_of
from worldloom_studio.models.inspect.inspection import InspectedEpisode, InspectionModel
from worldloom_studio.models.inspect.throttled_job import ThrottledJob

Values = NDArray[np.float64]
Glyph = Point | str | None
_ICONS = {ActionKind.INTERACT: "gesture-tap", ActionKind.WAIT: "timer-sand", ActionKind.CUSTOM: "star-four-points"}


class OverlayKind(Enum):
    NONE = "none"
    VALUE = "value"
    POLICY = "policy"
    VISITS = "visits"
    DEATHS = "deaths"
    NOVELTY = "novelty"
    FIELD_OF_VIEW = "field of view"


@dataclass(frozen=True, eq=False)
class OverlayLayer:
    """An overlay that is ready to be drawn. Its arrays have an entry for each box of the lattice."""

    lattice: Lattice
    caption: str
    tooltip: Callable[[int], str]
    """Returns the tooltip of a box, given its index."""
    tone: str = "accent"
    intensities: Values | None = None
    legend_ends: tuple[str, str] | None = None
    """The legend's labels for the faintest and the deepest tint."""
    glyphs: tuple[Glyph, ...] = ()

    def tooltip_at(self, point: Point) -> str:
        box = int(self.lattice.bin_indices([point])[0])
        return self.tooltip(box) if box >= 0 else ""


class OverlayModel:
    def __init__(self, inspection: InspectionModel) -> None:
        self.axes = (0, 1)
        self._inspection, self._kind = inspection, OverlayKind.VALUE
        self._job = ThrottledJob[OverlayLayer](inspection)
        self._inspected: InspectedEpisode | None = None
        self._novelty: Callable[[], IntrinsicRewardMap | None] = lambda: None

    @property
    def selection(self) -> OverlayKind | CustomOverlay:
        return self._inspection.overlay or self._kind

    def select(self, selection: OverlayKind | CustomOverlay) -> None:
        self._kind, self._inspection.overlay = (
            (selection, None) if isinstance(selection, OverlayKind) else (self._kind, selection)
        )

    def layer(self) -> OverlayLayer | None:
        """Return the newest overlay that is ready. Each call also requests the one for the current moment."""
        inspected, moment, selection, axes = (
            self._inspection.inspected,
            self._inspection.moment,
            self.selection,
            self.axes,
        )
        if not inspected or selection is OverlayKind.NONE or not moment.scene.position:
            return None
        if inspected is not self._inspected:
            self._inspected, self._novelty = (
                inspected,
                cache(partial(IntrinsicRewardMap.from_run, inspected.run, inspected.steps)),
            )
        habits = None
        if selection in (OverlayKind.VISITS, OverlayKind.DEATHS, OverlayKind.NOVELTY) and not (
            habits := habits_of(self._inspection)
        ):
            return None
        is_static = selection in (OverlayKind.VISITS, OverlayKind.DEATHS) and len(moment.scene.position) <= 2
        work = partial(_compute_layer, selection, inspected, moment, axes, habits, self._novelty)
        return self._job.latest((inspected, selection, axes), (None if is_static else moment, habits), work)


def _compute_layer(
    selection: OverlayKind | CustomOverlay,
    inspected: InspectedEpisode,
    moment: Moment,
    axes: tuple[int, int],
    habits: VisitStats | None,
    saved_novelty: Callable[[], IntrinsicRewardMap | None],
) -> OverlayLayer:
    policy = inspected.episode.policy
    if selection is OverlayKind.FIELD_OF_VIEW:
        return _field_of_view_layer(moment, Lattice.around(moment, axes))
    novelty = saved_novelty() if selection is OverlayKind.NOVELTY else None
    if habits and not novelty:
        return _count_layer(selection, habits, moment, Lattice.around(moment, axes))
    survey = everywhere(moment, axes)
    if not survey.free.any():
        return OverlayLayer(survey.lattice, "Every sampled cell is a wall", lambda box: "")
    if isinstance(selection, CustomOverlay):
        return _heat_map_layer(survey.lattice, survey.scatter(selection.compute(survey)), selection.title)
    if novelty:
        values = survey.scatter(novelty.evaluate(survey, policy))
        return _heat_map_layer(survey.lattice, values, f"Novelty at {format_compact(novelty.steps)} steps", "warning")
    state_values, actions = appraise(survey, policy)
    if selection is OverlayKind.POLICY:
        return _policy_layer(moment, survey.lattice, survey.scatter(actions, -1).tolist())
    title = "Value" if policy.reward_scale else "Value (scaled)"
    return _heat_map_layer(survey.lattice, survey.scatter(state_values) * (policy.reward_scale or 1), title)


def _heat_map_layer(lattice: Lattice, values: Values, title: str, tone: str = "accent") -> OverlayLayer:
    known = np.isfinite(values)
    low, high = (float(values[known].min()), float(values[known].max())) if known.any() else (0.0, 0.0)
    digits = next((digits for digits in range(3, 6) if high - low > 10 ** (2 - digits) * abs(high)), 5)

    def tooltip(box: int) -> str:
        return f"{title}: {format_compact(values[box], digits)}" if known[box] else "a wall"

    intensities = np.where(known, (values - low) / (high - low or 1), np.nan)
    return OverlayLayer(
        lattice, title, tooltip, tone, intensities, (format_compact(low, digits), format_compact(high, digits))
    )


def _policy_layer(moment: Moment, lattice: Lattice, actions: list[int]) -> OverlayLayer:
    town = town_of(moment)
    glyphs: dict[int, Glyph] = {-1: None}
    for action in set(actions) - {-1}:
        move = town.rules.action_vectors[action, 0]
        glyphs[action] = tuple(move.tolist()) if move.any() else _ICONS.get(town.rules.actions[action].kind)

    def tooltip(box: int) -> str:
        return f"would choose {town.action_labels[actions[box]]}" if actions[box] >= 0 else "a wall"

    starred = [town.action_labels[action] for action in sorted(glyphs) if glyphs[action] == _ICONS[ActionKind.CUSTOM]]
    key = f"star: {join_truncated(starred, 3, ', ')}" if starred else ""
    return OverlayLayer(
        lattice, join_dotted("What it would choose in each place", key), tooltip, glyphs=tuple(map(glyphs.get, actions))
    )


def _count_layer(
    selection: OverlayKind | CustomOverlay, habits: VisitStats, moment: Moment, lattice: Lattice
) -> OverlayLayer:
    """Return a heat map of counts. The tint follows their square root, or the cells where an agent lingers would leave
    all others bare."""
    noun, tone = ("death", "danger") if selection is OverlayKind.DEATHS else ("visit", "good")
    counts = lattice.count(habits.deaths if selection is OverlayKind.DEATHS else habits.visits)
    max_count, during = int(counts.max()), episodes_text(habits)
    intensities = np.sqrt(counts / max(max_count, 1))

    def tooltip(box: int) -> str:
        return f"{pluralise(counts[box], noun)} in {during}"

    if selection is OverlayKind.NOVELTY:
        walls = town_of(moment).geometry.walls
        is_wall = [tuple(point) in walls for point in lattice.points.tolist()]
        rarity = np.where(is_wall, np.nan, 1 / np.sqrt(1 + counts))
        return OverlayLayer(
            lattice, "No saved novelty measure; visited", tooltip, "warning", rarity, ("often", "never")
        )
    if not max_count:
        return OverlayLayer(lattice, f"No {noun}s here in {during}", tooltip)
    return OverlayLayer(
        lattice, f"{noun.capitalize()}s in {during}", tooltip, tone, intensities, ("0", format_compact(max_count))
    )


def _field_of_view_layer(moment: Moment, lattice: Lattice) -> OverlayLayer:
    seen = visible_points(moment, lattice)

    def tooltip(box: int) -> str:
        return "in view" if seen[box] else "out of view"

    if not seen.any():
        return OverlayLayer(lattice, "It has no map or view among its inputs", tooltip)
    caption = "It sees the whole map" if seen.all() else f"It sees {pluralise(int(seen.sum()), 'cell')}"
    return OverlayLayer(lattice, caption, tooltip, intensities=np.where(seen, 0.5, 0))
