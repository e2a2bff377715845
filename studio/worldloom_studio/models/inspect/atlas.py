"""Compute the inspected map's overlay in the background: value, policy, visits, deaths, novelty or field of view."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from worldloom.analysis.episodes import Moment
from worldloom.analysis.habits import Habits
from worldloom.analysis.maps import Lattice, Novelty, appraise, everywhere, in_sight
from worldloom.analysis.supposing import town_of
from worldloom.universe.town.geometry import Point
from worldloom.universe.town.rules import ActionKind
from worldloom_studio.models.inspect.inspection import Inspection, Subject
from worldloom_studio.models.inspect.outings import habits_of, outing_words
from worldloom_studio.models.inspect.overlay import Overlay
from worldloom_studio.models.inspect.pursuit import Pursuit
from worldloom_studio.models.wording import compact, counted, dotted, some_of

Values = NDArray[np.float64]
Sign = Point | str | None
_ICONS = {ActionKind.INTERACT: "gesture-tap", ActionKind.WAIT: "timer-sand", ActionKind.CUSTOM: "star-four-points"}


class Kind(Enum):
    NONE = "none"
    VALUE = "value"
    POLICY = "policy"
    VISITS = "visits"
    DEATHS = "deaths"
    NOVELTY = "novelty"
    SIGHT = "field of view"


@dataclass(frozen=True, eq=False)
class Plate:
    """An overlay that is ready to be drawn. Its arrays have an entry for each box of the lattice."""

    lattice: Lattice
    caption: str
    words: Callable[[int], str]
    """Returns the tooltip of a box, given its index."""
    tone: str = "accent"
    shares: Values | None = None
    ends: tuple[str, str] | None = None
    """The legend's labels for the faintest and the deepest tint."""
    signs: tuple[Sign, ...] = ()

    def words_at(self, point: Point) -> str:
        box = int(self.lattice.boxes([point])[0])
        return self.words(box) if box >= 0 else ""


class Atlas:
    def __init__(self, inspection: Inspection) -> None:
        self.axes = (0, 1)
        self._inspection, self._kind = inspection, Kind.VALUE
        self._pursuit = Pursuit[Plate](inspection)
        self._subject: Subject | None = None
        self._novelty: Callable[[], Novelty | None] = lambda: None

    @property
    def choice(self) -> Kind | Overlay:
        return self._inspection.overlay or self._kind

    def choose(self, choice: Kind | Overlay) -> None:
        self._kind, self._inspection.overlay = (choice, None) if isinstance(choice, Kind) else (self._kind, choice)

    def plate(self) -> Plate | None:
        """Return the newest overlay that is ready. Each call also requests the one for the current moment."""
        subject, moment, choice, axes = self._inspection.subject, self._inspection.moment, self.choice, self.axes
        if not subject or choice is Kind.NONE or not moment.scene.position:
            return None
        if subject is not self._subject:
            self._subject, self._novelty = subject, cache(partial(Novelty.saved_in, subject.run, subject.steps))
        habits = None
        if choice in (Kind.VISITS, Kind.DEATHS, Kind.NOVELTY) and not (habits := habits_of(self._inspection)):
            return None
        is_steady = choice in (Kind.VISITS, Kind.DEATHS) and len(moment.scene.position) <= 2
        work = partial(_plate, choice, subject, moment, axes, habits, self._novelty)
        return self._pursuit.latest((subject, choice, axes), (None if is_steady else moment, habits), work)


def _plate(
    choice: Kind | Overlay,
    subject: Subject,
    moment: Moment,
    axes: tuple[int, int],
    habits: Habits | None,
    saved_novelty: Callable[[], Novelty | None],
) -> Plate:
    policy = subject.episode.policy
    if choice is Kind.SIGHT:
        return _sight(moment, Lattice.around(moment, axes))
    novelty = saved_novelty() if choice is Kind.NOVELTY else None
    if habits and not novelty:
        return _counts(choice, habits, moment, Lattice.around(moment, axes))
    survey = everywhere(moment, axes)
    if not survey.free.any():
        return Plate(survey.lattice, "Every sampled cell is a wall", lambda box: "")
    if isinstance(choice, Overlay):
        return _scale(survey.lattice, survey.spread(choice.measure(survey)), choice.title)
    if novelty:
        values = survey.spread(novelty.over(survey, policy))
        return _scale(survey.lattice, values, f"Novelty at {compact(novelty.steps)} steps", "warning")
    worth, actions = appraise(survey, policy)
    if choice is Kind.POLICY:
        return _arrows(moment, survey.lattice, survey.spread(actions, -1).tolist())
    title = "Value" if policy.reward_scale else "Value (scaled)"
    return _scale(survey.lattice, survey.spread(worth) * (policy.reward_scale or 1), title)


def _scale(lattice: Lattice, values: Values, title: str, tone: str = "accent") -> Plate:
    known = np.isfinite(values)
    low, high = (float(values[known].min()), float(values[known].max())) if known.any() else (0.0, 0.0)
    digits = next((digits for digits in range(3, 6) if high - low > 10 ** (2 - digits) * abs(high)), 5)

    def words(box: int) -> str:
        return f"{title}: {compact(values[box], digits)}" if known[box] else "a wall"

    shares = np.where(known, (values - low) / (high - low or 1), np.nan)
    return Plate(lattice, title, words, tone, shares, (compact(low, digits), compact(high, digits)))


def _arrows(moment: Moment, lattice: Lattice, actions: list[int]) -> Plate:
    town = town_of(moment)
    signs: dict[int, Sign] = {-1: None}
    for action in set(actions) - {-1}:
        move = town.rules.vectors[action, 0]
        signs[action] = tuple(move.tolist()) if move.any() else _ICONS.get(town.rules.actions[action].kind)

    def words(box: int) -> str:
        return f"would choose {town.action_labels[actions[box]]}" if actions[box] >= 0 else "a wall"

    starred = [town.action_labels[action] for action in sorted(signs) if signs[action] == _ICONS[ActionKind.CUSTOM]]
    key = f"star: {some_of(starred, 3, ', ')}" if starred else ""
    return Plate(
        lattice, dotted("What it would choose in each place", key), words, signs=tuple(map(signs.get, actions))
    )


def _counts(choice: Kind | Overlay, habits: Habits, moment: Moment, lattice: Lattice) -> Plate:
    """Return a heat map of counts. The tint follows their square root, or the cells where an agent lingers would leave
    all others bare."""
    noun, tone = ("death", "danger") if choice is Kind.DEATHS else ("visit", "good")
    counts = lattice.count(habits.deaths if choice is Kind.DEATHS else habits.visits)
    most, during = int(counts.max()), outing_words(habits)
    shares = np.sqrt(counts / max(most, 1))

    def words(box: int) -> str:
        return f"{counted(counts[box], noun)} in {during}"

    if choice is Kind.NOVELTY:
        walls = town_of(moment).geometry.walls
        is_wall = [tuple(point) in walls for point in lattice.points.tolist()]
        rarity = np.where(is_wall, np.nan, 1 / np.sqrt(1 + counts))
        return Plate(lattice, "No saved novelty measure; visited", words, "warning", rarity, ("often", "never"))
    if not most:
        return Plate(lattice, f"No {noun}s here in {during}", words)
    return Plate(lattice, f"{noun.capitalize()}s in {during}", words, tone, shares, ("0", compact(most)))


def _sight(moment: Moment, lattice: Lattice) -> Plate:
    seen = in_sight(moment, lattice)

    def words(box: int) -> str:
        return "in view" if seen[box] else "out of view"

    if not seen.any():
        return Plate(lattice, "It has no map or view among its inputs", words)
    caption = "It sees the whole map" if seen.all() else f"It sees {counted(int(seen.sum()), 'cell')}"
    return Plate(lattice, caption, words, shares=np.where(seen, 0.5, 0))
