"""What the map shows of a pack: its space, and where each copy of each affordance stands."""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from operator import le

from worldloom.kinds.town.compiler.geometry import Geometry, Point, build_geometry
from worldloom.kinds.town.schema.affordances import Affordance
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.universe import Appearance, affordance_appearances, meter_appearances
from worldloom.universe import PackSource, limits
from worldloom.universe.diagnostics import Severity
from worldloom.universe.findings import Findings

_RANDOM_TRIES = 20


@dataclass(frozen=True)
class MapPlacement:
    """One copy of an affordance on the map."""

    affordance: int
    position: Point
    pinned: bool = True
    """Whether the pack gives its position. If not, `position` is only where the map shows it."""


@dataclass(frozen=True, eq=False)
class MapLayout:
    pack: TownPack
    """The pack that the layout was read from. The other fields may have been changed since."""
    geometry: Geometry
    placements: tuple[MapPlacement, ...]
    """The placements of every affordance, deployed or not. Each has at least one."""
    deployed: frozenset[int]
    shuffled: bool
    """Whether `randomize_affordances` overrules the positions."""
    has_errors: bool = False
    """Whether the substrate contradicts itself, so that writing it back would lose something."""

    @cached_property
    def looks(self) -> list[Appearance]:
        return list(affordance_appearances(self.pack.affordances.affordances, meter_appearances(self.pack)))

    @cached_property
    def deployed_placements(self) -> list[MapPlacement]:
        return [placement for placement in self.placements if placement.affordance in self.deployed]

    @cached_property
    def occupants(self) -> dict[Point, MapPlacement]:
        """The placements that are the same in every episode, by position."""
        return {
            placement.position: placement for placement in self.deployed_placements if not self.is_random(placement)
        }

    @cached_property
    def by_affordance(self) -> dict[int, list[MapPlacement]]:
        grouped = defaultdict[int, list[MapPlacement]](list)
        for placement in self.placements:
            grouped[placement.affordance].append(placement)
        return dict(grouped)

    def is_random(self, placement: MapPlacement) -> bool:
        return bool(self.geometry.axes) and (self.shuffled or not placement.pinned)

    def name(self, placement: MapPlacement) -> str:
        return self.looks[placement.affordance].name

    def contains(self, point: Point) -> bool:
        geometry = self.geometry
        return len(point) == geometry.axes and all(map(le, geometry.low, point)) and all(map(le, point, geometry.high))

    @property
    def has_room(self) -> bool:
        """Whether there are enough free cells by the compiler's rule: each random placement needs one, and so then does
        the agent."""
        random_count = sum(map(self.is_random, self.deployed_placements))
        needed = 1 + (random_count and random_count + len(self.occupants))
        return not self.geometry.has_cells or needed <= self.geometry.free_cells


def read_layout(source: PackSource, pack: TownPack, previous: MapLayout | None = None) -> MapLayout:
    """Read a pack's layout. Random placements stay where `previous` showed them, and so do not jump at each edit."""
    if previous and previous.pack.substrate is pack.substrate:
        geometry, has_errors = previous.geometry, previous.has_errors
    else:
        geometry, has_errors = _read_geometry(source, pack)
    numbers = affordance_indices(pack)
    drawn = defaultdict[int | None, list[Point]](list)
    for name, points in geometry.map_positions.items():
        drawn[numbers.get(name)] += points
    affordances = pack.affordances.affordances
    given = [written_positions(affordance) + drawn[number] for number, affordance in enumerate(affordances)]
    positions = [[point for point in points if _can_show(geometry, point)] for points in given]
    placer = _RandomPlacer(geometry, {*geometry.starts, *itertools.chain(*positions)}, previous)
    placements: list[MapPlacement] = []
    for number, affordance in enumerate(affordances):
        count = max(1, len(given[number]), min(affordance.copies or 0, limits.PLACES - len(placements)))
        placements += [MapPlacement(number, position) for position in positions[number]]
        placements += [
            MapPlacement(number, at, pinned=False)
            for at in placer.positions(affordance.name, count - len(positions[number]))
        ]
    deployed = frozenset(numbers[name] for name in pack.environment.enabled_affordances or numbers if name in numbers)
    return MapLayout(
        pack, geometry, tuple(placements), deployed, bool(pack.environment.randomize_affordances), has_errors
    )


def affordance_indices(pack: TownPack) -> dict[str, int]:
    """Return each affordance's index, by its name and by its id."""
    affordances = list(enumerate(pack.affordances.affordances))
    return {a.id: number for number, a in affordances if a.id} | {a.name: number for number, a in affordances}


def written_positions(affordance: Affordance) -> list[Point]:
    return [point for point in (affordance.position, *affordance.positions) if point is not None]


def _can_show(geometry: Geometry, point: Point) -> bool:
    """Whether the map can draw a position. In continuous space an affordance may stand outside the bounds."""
    return not geometry.position_error(point) if geometry.has_cells else 0 < len(point) == geometry.axes


class _ErrorFlag(Findings):
    """Records only that there is an error. `PackChecker` reports which."""

    has_errors = False

    def is_full(self, severity: Severity = "error") -> bool:
        self.has_errors = True
        return True


def _read_geometry(source: PackSource, pack: TownPack) -> tuple[Geometry, bool]:
    flag = _ErrorFlag(source)
    geometry = build_geometry(pack.substrate, flag)
    if flag.has_errors:
        bare = replace(geometry, walls=frozenset())
        geometry = replace(geometry, walls=frozenset(wall for wall in geometry.walls if not bare.position_error(wall)))
    starts = tuple(start for start in geometry.starts if len(start) == geometry.axes)
    return replace(geometry, starts=starts), flag.has_errors


def _cells(sizes: tuple[int, ...]) -> Iterator[Point]:
    """Yield every cell of a grid. Unlike itertools.product, it spends nothing on those that are never asked for."""
    if not sizes:
        yield ()
        return
    for rest in _cells(sizes[1:]):
        yield from ((index, *rest) for index in range(sizes[0]))


class _RandomPlacer:
    """Chooses free positions at which to show random placements, the same ones whenever a pack is opened."""

    def __init__(self, geometry: Geometry, taken: set[Point], previous: MapLayout | None) -> None:
        self._geometry, self._taken = geometry, taken
        self._shown = defaultdict[str, list[Point]](list)
        for placement in previous.placements if previous else ():
            if previous and not placement.pinned and self._is_free(placement.position):
                self._shown[previous.name(placement)].append(placement.position)
                taken.add(placement.position)
        self._cells = _cells(geometry.sizes) if geometry.has_cells else iter(())

    def positions(self, name: str, count: int) -> Iterator[Point]:
        kept = self._shown[name][:count]
        yield from kept
        rng = random.Random(name)
        for _ in range(count - len(kept)):
            tries = itertools.chain((self._random_position(rng) for _ in range(_RANDOM_TRIES)), self._cells)
            position = next(filter(self._is_free, tries), self._geometry.low)
            self._taken.add(position)
            yield position

    def _is_free(self, point: Point) -> bool:
        return point not in self._taken and not self._geometry.position_error(point)

    def _random_position(self, rng: random.Random) -> Point:
        geometry = self._geometry
        if geometry.has_cells:
            return tuple(rng.randrange(size) for size in geometry.sizes)
        bounds = zip(geometry.low, geometry.high, strict=True)
        return tuple(round(low + (high - low) * rng.randint(2, 18) / 20, 9) for low, high in bounds)
