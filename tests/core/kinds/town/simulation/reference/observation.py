"""Variables, the observation, cues and the mask."""

import itertools
import math

from . import interaction
from .arithmetic import f32, holds


def observe(town):
    file = town.pack.variables_reference
    if not file.exposed_observations:
        return [value for name in _default_layout(town) for value in read(town, name)]
    private = {variable.id for variable in file.variables if variable.scope == "agent_private"}
    return [
        value
        for entry in file.exposed_observations
        if "agent" in entry.exposed_to and entry.source_variable not in private
        for value in _normalised(read(town, entry.source_variable), entry.normalization)
    ]


def _default_layout(town):
    space, declared = town.space, town.pack.variables_reference.variables
    standard = ["grid_encoding", "local_window"] if space.kind == "grid" else []
    standard += ["position"] if space.axes else []
    if space.kind in ("grid", "continuous"):
        standard += [*(f"velocity_{axis}" for axis in "xyz"[: space.axes]), "velocity_magnitude"]
    standard += [*town.meters, "affordance_at_position"]
    standard += ["time_sin", "time_cos", "interaction_progress", "lifetime_progress"]
    kept = [name for name in standard if name not in {variable.id for variable in declared}]
    return kept + [variable.id for variable in declared if variable.type in ("scalar", "vecNf")]


def _normalised(values, scale):
    if scale is None:
        return values
    first, second = (scale.min, scale.max) if scale.kind == "minmax" else (scale.mean, scale.std)
    return [
        (value - f32(a)) / ((f32(b) - f32(a) if scale.kind == "minmax" else f32(b)) + f32(1e-8))
        for value, a, b in zip(values, itertools.cycle(first), itertools.cycle(second))
    ]


def read(town, name):
    """The values of a meter or a variable."""
    if name in town.meters:
        return [town.meters[name]]
    return town.variables.get(name) or [f32(value) for value in _standard(town, name)]


def _standard(town, name):
    space, hour = town.space, town.hour if town.clock else 0
    partial, vision = town.pack.environment.partial_observability, town.pack.environment.vision_range
    occupied = {place.position for place in town.places}
    match name:
        case "grid_encoding":
            cells = _box([range(size) for size in space.sizes])
            return [0 if partial else (cell in occupied) + (cell == town.position) for cell in cells]
        case "local_window" if partial:
            return [cell in occupied for cell in _around(town.position, vision)]
        case "local_window":
            return [0] * {2: 25, 3: 27}[space.axes]
        case "local_view":
            return _local_view(town, vision)
        case "position":
            return _position(town)
        case "velocity_x" | "velocity_y" | "velocity_z":
            return [town.velocity["xyz".index(name[-1])]]
        case "velocity_magnitude":
            return [space.length(town.velocity, "euclidean")]
        case "affordance_at_position":
            near = {place.affordance.name for place in interaction.in_reach(town)}
            flags = [*(affordance.name in near for affordance in town.pack.affordances.affordances), not near]
            return [flag and not partial for flag in flags]
        case "affordance_offsets":
            return [gap for affordance in town.deployed for gap in _offset_to(town, affordance.name)]
        case "time_sin":
            return [math.sin(2 * math.pi * hour / 24)]
        case "time_cos":
            return [math.cos(2 * math.pi * hour / 24)]
        case "interaction_progress":
            return [f32(town.activity.progress if town.activity else 0) / 10]
        case "lifetime_progress":
            return [min(f32(town.steps) / town.lifespan, 1)]
        case "meters":
            return town.meters.values()
        case "cues":
            return cues(town).values()
        case "hour":
            return [hour]
        case "step":
            return [town.steps]


def _box(ranges):
    """Every cell, with x changing fastest."""
    return [cell[::-1] for cell in itertools.product(*ranges[::-1])]


def _around(cell, radius):
    return _box([range(at - radius, at + radius + 1) for at in cell])


def _local_view(town, vision):
    space, cells = town.space, _around(town.position, vision)
    if space.settings.boundary == "wrap":
        cells = [tuple(at % size for at, size in zip(cell, space.sizes, strict=True)) for cell in cells]
    channels = [{place.position for place in town.copies(affordance.name)} for affordance in town.deployed]
    walls = [cell in space.walls or not space.contains(cell) for cell in cells]
    return [cell in channel for channel in channels for cell in cells] + walls


def _position(town):
    space = town.space
    axes = zip(town.position, space.bounds, space.spans, strict=True)
    relative = [f32(at - low) / f32(span) for at, (low, _), span in axes]
    encodings = {"absolute": town.position, "relative": relative, "scaled": relative + space.sizes}
    return encodings[space.settings.observation_encoding]


def _offset_to(town, name):
    space = town.space
    offsets = [space.offset(town.position, place.position, across_wrap=True) for place in town.copies(name)]
    gaps = min(offsets, key=space.length)
    if space.settings.observation_encoding == "absolute":
        return gaps
    return [gap / span for gap, span in zip(gaps, space.spans, strict=True)]


def cues(town):
    """Whether each simple and compound cue shows."""

    def met(condition):
        return holds(town.meters[condition.meter], condition.operator, condition.threshold)

    logic = {"all_of": all, "any_of": any}
    simple = {cue.cue_id: met(cue.condition) for cue in town.pack.cues.simple_cues}
    return simple | {cue.cue_id: logic[cue.logic](map(met, cue.conditions)) for cue in town.pack.cues.compound_cues}


def mask(town):
    listed = town.pack.training.training.enabled_actions
    return [not town.death and (listed is None or name in listed) and _allows(town, name) for name in town.actions]


def _allows(town, action):
    space = town.space
    if bound := interaction.binding_place(town):
        return bound in interaction.candidates(town, action)
    if action in town.uses:
        meters = interaction.after_interaction_cost(town)
        return any(interaction.is_usable(town, place, meters) for place in interaction.candidates(town, action))
    if action in town.moves and space.kind == "grid":
        ahead = tuple(at + step for at, step in zip(town.position, town.moves[action], strict=True))
        off_the_edge = space.settings.boundary in ("clamp", "sticky") and not space.contains(ahead)
        return not off_the_edge and space.aim(town.position, town.moves[action]) not in space.walls
    return action not in town.customs or town.customs[action].enabled
