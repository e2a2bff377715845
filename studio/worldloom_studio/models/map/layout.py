"""What the map shows of a pack: its space, and where each copy of each affordance stands."""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from operator import le

from worldloom.universe import PackSource, limits
from worldloom.universe.diagnostics import Severity
from worldloom.universe.findings import Findings
from worldloom.universe.schema.affordances import Affordance
from worldloom.universe.schema.pack import Pack
from worldloom.universe.town.geometry import Geometry, Point, measure
from worldloom.universe.town.town import Look, affordance_looks, meter_looks

_TRIES = 20


@dataclass(frozen=True)
class Copy:
    """One copy of an affordance on the map."""

    affordance: int
    at: Point
    pinned: bool = True
    """Whether the pack gives its position. If not, `position` is only where the map shows it."""


@dataclass(frozen=True, eq=False)
class Layout:
    pack: Pack
    """The pack that the layout was read from. The other fields may have been changed since."""
    geometry: Geometry
    copies: tuple[Copy, ...]
    """The placements of every affordance, deployed or not. Each has at least one."""
    deployed: frozenset[int]
    shuffled: bool
    """Whether `randomize_affordances` overrules the positions."""
    flawed: bool = False
    """Whether the substrate contradicts itself, so that writing it back would lose something."""

    @cached_property
    def looks(self) -> list[Look]:
        return list(affordance_looks(self.pack.affordances.affordances, meter_looks(self.pack)))

    @cached_property
    def standing(self) -> list[Copy]:
        return [copy for copy in self.copies if copy.affordance in self.deployed]

    @cached_property
    def occupants(self) -> dict[Point, Copy]:
        """The placements that are the same in every episode, by position."""
        return {copy.at: copy for copy in self.standing if not self.is_random(copy)}

    @cached_property
    def by_affordance(self) -> dict[int, list[Copy]]:
        grouped = defaultdict[int, list[Copy]](list)
        for copy in self.copies:
            grouped[copy.affordance].append(copy)
        return dict(grouped)

    def is_random(self, copy: Copy) -> bool:
        return bool(self.geometry.axes) and (self.shuffled or not copy.pinned)

    def name(self, copy: Copy) -> str:
        return self.looks[copy.affordance].name

    def holds(self, point: Point) -> bool:
        geometry = self.geometry
        return len(point) == geometry.axes and all(map(le, geometry.low, point)) and all(map(le, point, geometry.high))

    @property
    def has_room(self) -> bool:
        """Whether there are enough free cells by the compiler's rule: each random placement needs one, and so then does
        the agent."""
        drifting = sum(map(self.is_random, self.standing))
        needed = 1 + (drifting and drifting + len(self.occupants))
        return not self.geometry.has_cells or needed <= self.geometry.free_cells


def read_layout(source: PackSource, pack: Pack, earlier: Layout | None = None) -> Layout:
    """Read a pack's layout. Random placements stay where `previous` showed them, and so do not jump at each edit."""
    if earlier and earlier.pack.substrate is pack.substrate:
        geometry, flawed = earlier.geometry, earlier.flawed
    else:
        geometry, flawed = _measured(source, pack)
    numbers = numbering(pack)
    drawn = defaultdict[int | None, list[Point]](list)
    for name, points in geometry.drawn.items():
        drawn[numbers.get(name)] += points
    affordances = pack.affordances.affordances
    given = [written_homes(affordance) + drawn[number] for number, affordance in enumerate(affordances)]
    homes = [[point for point in points if _can_show(geometry, point)] for points in given]
    scatter = _Scatter(geometry, {*geometry.starts, *itertools.chain(*homes)}, earlier)
    copies: list[Copy] = []
    for number, affordance in enumerate(affordances):
        count = max(1, len(given[number]), min(affordance.copies or 0, limits.PLACES - len(copies)))
        copies += [Copy(number, home) for home in homes[number]]
        copies += [Copy(number, at, pinned=False) for at in scatter.spots(affordance.name, count - len(homes[number]))]
    deployed = frozenset(numbers[name] for name in pack.environment.enabled_affordances or numbers if name in numbers)
    return Layout(pack, geometry, tuple(copies), deployed, bool(pack.environment.randomize_affordances), flawed)


def numbering(pack: Pack) -> dict[str, int]:
    """Return each affordance's index, by its name and by its id."""
    affordances = list(enumerate(pack.affordances.affordances))
    return {a.id: number for number, a in affordances if a.id} | {a.name: number for number, a in affordances}


def written_homes(affordance: Affordance) -> list[Point]:
    return [point for point in (affordance.position, *affordance.positions) if point is not None]


def _can_show(geometry: Geometry, point: Point) -> bool:
    """Whether the map can draw a position. In continuous space an affordance may stand outside the bounds."""
    return not geometry.fault(point) if geometry.has_cells else 0 < len(point) == geometry.axes


class _Verdict(Findings):
    """Records only that there is an error. `PackChecker` reports which."""

    flawed = False

    def is_full(self, severity: Severity = "error") -> bool:
        self.flawed = True
        return True


def _measured(source: PackSource, pack: Pack) -> tuple[Geometry, bool]:
    verdict = _Verdict(source)
    geometry = measure(pack.substrate, verdict)
    if verdict.flawed:
        bare = replace(geometry, walls=frozenset())
        geometry = replace(geometry, walls=frozenset(wall for wall in geometry.walls if not bare.fault(wall)))
    starts = tuple(start for start in geometry.starts if len(start) == geometry.axes)
    return replace(geometry, starts=starts), verdict.flawed


def _cells(sizes: tuple[int, ...]) -> Iterator[Point]:
    """Yield every cell of a grid. Unlike itertools.product, it spends nothing on those that are never asked for."""
    if not sizes:
        yield ()
        return
    for rest in _cells(sizes[1:]):
        yield from ((index, *rest) for index in range(sizes[0]))


class _Scatter:
    """Chooses free positions at which to show random placements, the same ones whenever a pack is opened."""

    def __init__(self, geometry: Geometry, taken: set[Point], earlier: Layout | None) -> None:
        self._geometry, self._taken = geometry, taken
        self._shown = defaultdict[str, list[Point]](list)
        for copy in earlier.copies if earlier else ():
            if earlier and not copy.pinned and self._is_free(copy.at):
                self._shown[earlier.name(copy)].append(copy.at)
                taken.add(copy.at)
        self._cells = _cells(geometry.sizes) if geometry.has_cells else iter(())

    def spots(self, name: str, count: int) -> Iterator[Point]:
        kept = self._shown[name][:count]
        yield from kept
        dice = random.Random(name)
        for _ in range(count - len(kept)):
            tries = itertools.chain((self._roll(dice) for _ in range(_TRIES)), self._cells)
            spot = next(filter(self._is_free, tries), self._geometry.low)
            self._taken.add(spot)
            yield spot

    def _is_free(self, point: Point) -> bool:
        return point not in self._taken and not self._geometry.fault(point)

    def _roll(self, dice: random.Random) -> Point:
        geometry = self._geometry
        if geometry.has_cells:
            return tuple(dice.randrange(size) for size in geometry.sizes)
        bounds = zip(geometry.low, geometry.high, strict=True)
        return tuple(round(low + (high - low) * dice.randint(2, 18) / 20, 9) for low, high in bounds)
