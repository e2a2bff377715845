"""A town's variables, which the agent observes and formulas read: meters, standard variables and custom ones."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from worldloom.kinds.town.compiler.affordance_use import ENDLESS_TICKS, resolve_use
from worldloom.kinds.town.compiler.geometry import Geometry
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.schema.variables import Declaration
from worldloom.kinds.town.tables import MAX_VALUE, FillMode, Sensor
from worldloom.universe.universe import ObservationGroup

REQUIRED_SPACE = {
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
    group: ObservationGroup
    fill_mode: FillMode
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
    is_default_input: bool = True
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
        return self.fill_mode in (FillMode.SLOTS, FillMode.SENSOR)

    @property
    def is_meter(self) -> bool:
        return self.group == "bars" and not self.labels

    def for_formulas(self) -> "Variable":
        """Return the variable that a formula reads under this name."""
        return replace(self.raw, declaration=self.declaration) if self.raw else self

    def owner_of(self, index: int) -> "Variable":
        """Return the variable that the value at `index` belongs to: a member, or else this one."""
        return self.members[index] if self.members else self

    def with_members(self, members: Sequence["Variable"]) -> "Variable":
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


def standard_variables(pack: TownPack, geometry: Geometry, deployed: list[int]) -> list[Variable]:
    """Return the meters and the standard variables, in the order of the default observation."""
    meters = [bar.name for bar in pack.bars.ordered_bars()]
    names = [affordance.name for affordance in pack.affordances.affordances]
    present = np.append(np.isin(np.arange(len(names)), deployed), True)
    partial, clock = pack.environment.partial_observability, pack.clock
    longest = max((affordance.duration_ticks for affordance in pack.affordances.affordances), default=1)
    endless = any(resolve_use(affordance, clock).ticks == ENDLESS_TICKS for affordance in pack.affordances.affordances)
    max_progress = MAX_VALUE if endless else max(1.0, longest / 10)
    cues = [cue.cue_id for cue in (*pack.cues.simple_cues, *pack.cues.compound_cues)]
    return [
        *_map_variables(pack, geometry, [names[index] for index in deployed]),
        *_motion_variables(geometry, position_share_name(pack)),
        *(Variable(name, "bars", FillMode.SLOTS, slot=slot) for slot, name in enumerate(meters)),
        _zeroed_if(
            partial,
            Variable(
                "affordance_at_position",
                "affordance",
                FillMode.AT_POSITION,
                (_append_unique("none", names),),
                varies=present,
            ),
        ),
        _sensor_variable("time_sin", "temporal", Sensor.TIME_SIN, low=-1.0, varies=clock),
        _sensor_variable("time_cos", "temporal", Sensor.TIME_COS, low=-1.0, varies=clock),
        _sensor_variable("interaction_progress", "temporal", Sensor.PROGRESS, high=max_progress, varies=clock),
        _sensor_variable("lifetime_progress", "temporal", Sensor.LIFETIME),
        Variable("meters", "bars", FillMode.SLOTS, (meters,), is_default_input=False),
        Variable("cues", "bars", FillMode.CUES, (cues,), is_default_input=False),
        replace(_sensor_variable("hour", "temporal", Sensor.HOUR, high=23.0, varies=clock), is_default_input=False),
        replace(_sensor_variable("step", "temporal", Sensor.STEP, high=MAX_VALUE), is_default_input=False),
    ]


def position_share_name(pack: TownPack) -> str:
    """Return `position_share`, with underscores appended while the pack uses that name for something else."""
    taken = {*(bar.name for bar in pack.bars.bars), *(entry.id for entry in pack.variables_reference.variables)}
    return next(name for count in itertools.count() if (name := "position_share" + "_" * count) not in taken)


def custom_variable(declaration: Declaration, slot: int) -> Variable:
    scalar = declaration.type in ("scalar", "bool")
    labels = () if scalar else ([str(index) for index in range(declaration.size)],)
    low, high = (0.0, 1.0) if declaration.type == "bool" else (-MAX_VALUE, MAX_VALUE)
    return Variable(declaration.id, "custom", FillMode.SLOTS, labels, slot, low=low, high=high)


def _sensor_variable(
    name: str,
    group: ObservationGroup,
    sensor: Sensor,
    axis: int = 0,
    low: float = 0.0,
    high: float = 1.0,
    varies: bool = True,
) -> Variable:
    """Return a scalar that is read from a sensor. One that cannot vary is a constant, with its value at hour 0."""
    reading = (sensor, axis) if varies else float(sensor == Sensor.TIME_COS)
    return Variable(name, group, FillMode.SENSOR, readings=(reading,), low=low, high=high, varies=varies)


def _append_unique(label: str, names: list[str]) -> list[str]:
    """Append a label to the names, in brackets if it is among them, so that every input's name stays unique."""
    return _append_unique(f"({label})", names) if label in names else [*names, label]


def _zeroed_if(blank: bool, variable: Variable) -> Variable:
    return replace(variable, fill_mode=FillMode.ZEROS, varies=False) if blank else variable


def _max_offsets(pack: TownPack, geometry: Geometry) -> ArrayLike:
    """Return the largest observed offset to an affordance on each axis. In continuous space one may be outside."""
    written = [point for entry in pack.affordances.affordances for point in (entry.position, *entry.positions)]
    positions = [point for point in written if point and len(point) == geometry.axes and not geometry.has_cells]
    span, extent = np.subtract(geometry.high, geometry.low), np.ptp([geometry.low, geometry.high, *positions], axis=0)
    if geometry.encoding == "absolute":
        return np.maximum(extent, 1.0) * 1.01
    return np.divide(extent * 1.01, span, out=np.ones(geometry.axes), where=extent > span)


def _map_variables(pack: TownPack, geometry: Geometry, deployed: list[str]) -> Iterator[Variable]:
    if geometry.axes:
        bound = np.tile(_max_offsets(pack, geometry), len(deployed))
        labels = (deployed, geometry.axis_names)
        yield Variable(
            "affordance_offsets", "spatial", FillMode.OFFSETS, labels, low=-bound, high=bound, is_default_input=False
        )
    if geometry.kind != "grid":
        return

    def image_variable(
        name: str, fill_mode: FillMode, extents: Sequence[range], channels: Sequence[str] = ()
    ) -> Variable:
        axes = [[f"{axis}{at}" for at in extent] for axis, extent in zip(geometry.axis_names, extents, strict=True)][
            ::-1
        ]
        labels = (channels, *axes) if channels else tuple(axes)
        return Variable(name, "spatial", fill_mode, labels, image=(len(channels) or 1, *map(len, axes)))

    partial, vision = pack.environment.partial_observability, pack.environment.vision_range
    radius = vision if partial else {2: 2, 3: 1}[geometry.axes]
    whole = image_variable("grid_encoding", FillMode.GRID, [range(size) for size in geometry.sizes])
    yield _zeroed_if(partial, replace(whole, high=2.0))
    yield _zeroed_if(
        not partial, image_variable("local_window", FillMode.WINDOW, [range(-radius, radius + 1)] * geometry.axes)
    )
    view = image_variable(
        "local_view", FillMode.VIEW, [range(-vision, vision + 1)] * geometry.axes, _append_unique("wall", deployed)
    )
    yield replace(view, is_default_input=False)


def _motion_variables(geometry: Geometry, share_name: str) -> Iterator[Variable]:
    if not geometry.axes:
        return
    axes, names = range(geometry.axes), list(geometry.axis_names)
    sizes = np.subtract(geometry.high, geometry.low) + geometry.has_cells
    # Bounds are a little wide, so that 32-bit rounding cannot carry a value past them.
    extents = sizes * 1.01
    position = Variable("position", "spatial", FillMode.SENSOR, (names,))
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
    yield replace(position, name=share_name, readings=relative, is_default_input=False)
    velocities = [
        _sensor_variable(f"velocity_{name}", "spatial", Sensor.VELOCITY, axis, -extents[axis], extents[axis])
        for axis, name in zip(axes, "xyz", strict=False)
    ]
    speed = _sensor_variable("velocity_magnitude", "spatial", Sensor.SPEED, high=float(np.linalg.norm(extents)))
    yield from (replace(variable, is_default_input=geometry.kind != "gridnd") for variable in (*velocities, speed))
