"""A town's variables, which the agent observes and formulas read: meters, standard variables and custom ones."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from worldloom.universe.schema.pack import Pack
from worldloom.universe.schema.variables import Declaration
from worldloom.universe.town.geometry import Geometry
from worldloom.universe.town.rules import Filling, Sensor
from worldloom.universe.town.uses import ENDLESS, plan_use
from worldloom.universe.universe import Group

LARGEST = 1e30
"""No formula stores a number further from zero, so that it stays finite even when it is normalised."""

SPACE_NEEDED = {
    **dict.fromkeys(("grid_encoding", "local_window", "local_view"), "a 2-D or 3-D grid"),
    **dict.fromkeys(
        ("position", "position_share", "affordance_offsets", "velocity_x", "velocity_magnitude"), "a space"
    ),
    "velocity_y": "a space of two or more axes",
    "velocity_z": "a space of three or more axes",
}
"""The standard variables that only some substrates have, and the space that each needs."""


@dataclass(frozen=True, eq=False)
class Variable:
    """A scalar, vector or image that can be observed, and in most cases read in a formula."""

    name: str
    group: Group
    filling: Filling
    labels: tuple[Sequence[str], ...] = ()
    """The names of the entries along each dimension. A scalar has none."""
    slot: int = 0
    """With FillMode.SLOTS, the slot of the first value."""
    readings: tuple[tuple[Sensor, int] | float, ...] = ()
    """With FillMode.SENSOR, the source of each value: a sensor and its argument, or a constant."""
    low: ArrayLike = 0.0
    high: ArrayLike = 1.0
    varies: ArrayLike = True
    image: tuple[int, ...] | None = None
    by_default: bool = True
    """Whether the variable is observed when the pack has no `exposed_observations`."""
    declaration: Declaration | None = None
    members: tuple["Variable", ...] = ()
    """The scalar variables that this one is a view of, as `meters` is. Their access rights apply to it."""
    raw: "Variable | None" = None
    """The unencoded variable that formulas read under this name, so that an observation encoding changes no rule."""

    @property
    def size(self) -> int:
        return math.prod(map(len, self.labels))

    @property
    def is_readable(self) -> bool:
        """Whether a formula can read the variable. Maps and views are drawn only for the observation."""
        return self.filling in (Filling.SLOTS, Filling.SENSOR)

    @property
    def is_meter(self) -> bool:
        return self.group == "bars" and not self.labels

    def in_formulas(self) -> "Variable":
        """Return the variable that a formula reads under this name."""
        return replace(self.raw, declaration=self.declaration) if self.raw else self

    def holder(self, index: int) -> "Variable":
        """Return the variable that the value at `index` belongs to: a member, or else this one."""
        return self.members[index] if self.members else self

    def gathering(self, members: Sequence["Variable"]) -> "Variable":
        return replace(self, labels=([member.name for member in members],), members=tuple(members))

    def defaults(self) -> list[float]:
        """Return the starting values of a custom variable."""
        assert self.declaration is not None
        values = ([value or 0.0 for value in self.declaration.default] + [0.0] * self.size)[: self.size]
        if self.declaration.type == "bool":
            return [float(value != 0) for value in values]
        return [float(int(value)) for value in values] if self.declaration.type.endswith("i") else values

    def input_names(self) -> Iterator[str]:
        if not self.labels:
            return iter([self.name])
        return (f"{self.name}[{','.join(parts)}]" for parts in itertools.product(*self.labels))

    def allows(self, right: str, *roles: str) -> bool:
        """Whether any of the roles is in `readable_by` or `writable_by`. An undeclared variable is open to all."""
        return self.declaration is None or any(role in getattr(self.declaration, right) for role in roles)


def standard_variables(pack: Pack, geometry: Geometry, deployed: list[int]) -> list[Variable]:
    """Return the meters and the standard variables, in the order of the default observation."""
    meters = [bar.name for bar in pack.bars.in_order()]
    names = [affordance.name for affordance in pack.affordances.affordances]
    present = np.append(np.isin(np.arange(len(names)), deployed), True)
    partial, clock = pack.environment.partial_observability, pack.clock
    longest = max((affordance.duration_ticks for affordance in pack.affordances.affordances), default=1)
    endless = any(plan_use(affordance, clock).ticks == ENDLESS for affordance in pack.affordances.affordances)
    most_progress = LARGEST if endless else max(1.0, longest / 10)
    cues = [cue.cue_id for cue in (*pack.cues.simple_cues, *pack.cues.compound_cues)]
    return [
        *_maps(pack, geometry, [names[index] for index in deployed]),
        *_motion(geometry, share_name(pack)),
        *(Variable(name, "bars", Filling.SLOTS, slot=slot) for slot, name in enumerate(meters)),
        _blank_if(
            partial,
            Variable(
                "affordance_at_position",
                "affordance",
                Filling.UNDERFOOT,
                (_followed_by("none", names),),
                varies=present,
            ),
        ),
        _sensed("time_sin", "temporal", Sensor.TIME_SIN, low=-1.0, varies=clock),
        _sensed("time_cos", "temporal", Sensor.TIME_COS, low=-1.0, varies=clock),
        _sensed("interaction_progress", "temporal", Sensor.PROGRESS, high=most_progress, varies=clock),
        _sensed("lifetime_progress", "temporal", Sensor.LIFETIME),
        Variable("meters", "bars", Filling.SLOTS, (meters,), by_default=False),
        Variable("cues", "bars", Filling.CUES, (cues,), by_default=False),
        replace(_sensed("hour", "temporal", Sensor.HOUR, high=23.0, varies=clock), by_default=False),
        replace(_sensed("step", "temporal", Sensor.STEP, high=LARGEST), by_default=False),
    ]


def share_name(pack: Pack) -> str:
    """Return `position_share`, with underscores appended while the pack uses that name for something else."""
    taken = {*(bar.name for bar in pack.bars.bars), *(entry.id for entry in pack.variables_reference.variables)}
    return next(name for count in itertools.count() if (name := "position_share" + "_" * count) not in taken)


def own_variable(declaration: Declaration, slot: int) -> Variable:
    scalar = declaration.type in ("scalar", "bool")
    labels = () if scalar else ([str(index) for index in range(declaration.size)],)
    low, high = (0.0, 1.0) if declaration.type == "bool" else (-LARGEST, LARGEST)
    return Variable(declaration.id, "custom", Filling.SLOTS, labels, slot, low=low, high=high)


def _sensed(
    name: str, group: Group, sensor: Sensor, axis: int = 0, low: float = 0.0, high: float = 1.0, varies: bool = True
) -> Variable:
    """Return a scalar that is read from a sensor. One that cannot vary is a constant, with its value at hour 0."""
    reading = (sensor, axis) if varies else float(sensor == Sensor.TIME_COS)
    return Variable(name, group, Filling.SENSOR, readings=(reading,), low=low, high=high, varies=varies)


def _followed_by(label: str, names: list[str]) -> list[str]:
    """Append a label to the names, in brackets if it is among them, so that every input's name stays unique."""
    return _followed_by(f"({label})", names) if label in names else [*names, label]


def _blank_if(blank: bool, variable: Variable) -> Variable:
    return replace(variable, filling=Filling.ZEROS, varies=False) if blank else variable


def _furthest_offsets(pack: Pack, geometry: Geometry) -> ArrayLike:
    """Return the largest observed offset to an affordance on each axis. In continuous space one may be outside."""
    written = [point for entry in pack.affordances.affordances for point in (entry.position, *entry.positions)]
    homes = [point for point in written if point and len(point) == geometry.axes and not geometry.has_cells]
    span, spread = np.subtract(geometry.high, geometry.low), np.ptp([geometry.low, geometry.high, *homes], axis=0)
    if geometry.encoding == "absolute":
        return np.maximum(spread, 1.0) * 1.01
    return np.divide(spread * 1.01, span, out=np.ones(geometry.axes), where=spread > span)


def _maps(pack: Pack, geometry: Geometry, deployed: list[str]) -> Iterator[Variable]:
    if geometry.axes:
        bound = np.tile(_furthest_offsets(pack, geometry), len(deployed))
        labels = (deployed, geometry.axis_names)
        yield Variable(
            "affordance_offsets", "spatial", Filling.OFFSETS, labels, low=-bound, high=bound, by_default=False
        )
    if geometry.kind != "grid":
        return

    def picture(name: str, filling: Filling, extents: Sequence[range], channels: Sequence[str] = ()) -> Variable:
        axes = [[f"{axis}{at}" for at in extent] for axis, extent in zip(geometry.axis_names, extents, strict=True)][
            ::-1
        ]
        labels = (channels, *axes) if channels else tuple(axes)
        return Variable(name, "spatial", filling, labels, image=(len(channels) or 1, *map(len, axes)))

    partial, vision = pack.environment.partial_observability, pack.environment.vision_range
    radius = vision if partial else {2: 2, 3: 1}[geometry.axes]
    whole = picture("grid_encoding", Filling.GRID, [range(size) for size in geometry.sizes])
    yield _blank_if(partial, replace(whole, high=2.0))
    yield _blank_if(not partial, picture("local_window", Filling.WINDOW, [range(-radius, radius + 1)] * geometry.axes))
    view = picture(
        "local_view", Filling.VIEW, [range(-vision, vision + 1)] * geometry.axes, _followed_by("wall", deployed)
    )
    yield replace(view, by_default=False)


def _motion(geometry: Geometry, share: str) -> Iterator[Variable]:
    if not geometry.axes:
        return
    axes, names = range(geometry.axes), list(geometry.axis_names)
    sizes = np.subtract(geometry.high, geometry.low) + geometry.has_cells
    # Bounds are a little wide, so that 32-bit rounding cannot carry a value past them.
    extents = sizes * 1.01
    position = Variable("position", "spatial", Filling.SENSOR, (names,))
    relative = tuple((Sensor.RELATIVE_POSITION, axis) for axis in axes)
    sensors = tuple((Sensor.POSITION, axis) for axis in axes)
    coordinates = replace(position, readings=sensors, low=geometry.low, high=np.add(geometry.low, extents))
    if geometry.encoding == "absolute":
        yield coordinates
    elif geometry.encoding == "scaled":
        yield replace(
            position,
            labels=([*names, *(f"size_{name}" for name in names)],),
            readings=(*relative, *sizes.tolist()),
            high=np.append(np.ones(geometry.axes), extents),
            varies=np.repeat([True, False], geometry.axes),
            raw=coordinates,
        )
    else:
        yield replace(position, readings=relative, raw=coordinates)
    yield replace(position, name=share, readings=relative, by_default=False)
    velocities = [
        _sensed(f"velocity_{name}", "spatial", Sensor.VELOCITY, axis, -extents[axis], extents[axis])
        for axis, name in zip(axes, "xyz", strict=False)
    ]
    speed = _sensed("velocity_magnitude", "spatial", Sensor.SPEED, high=float(np.linalg.norm(extents)))
    yield from (replace(variable, by_default=geometry.kind != "gridnd") for variable in (*velocities, speed))
