"""The doctor's check for hidden state: whether the planner relies on something that the agent cannot observe.

Each unobserved quantity is ablated: the planner's heuristic chooses in a copy of the world where it is corrupted.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from worldloom.jit.tables import Table
from worldloom.kinds.town.compiler.symbols import build_symbol_table
from worldloom.kinds.town.doctor.baselines import play_planner
from worldloom.kinds.town.doctor.context import CheckTask, DoctorContext
from worldloom.kinds.town.doctor.diagnosis import ConfidenceInterval, Finding, Remedy
from worldloom.kinds.town.doctor.rollouts import RolloutStats, RolloutTask, collect_rollouts
from worldloom.kinds.town.editing.observability import EXPOSED_PATH, add_observed_fields, without_observation
from worldloom.kinds.town.simulation.batch import STATE_FIELDS, TownBatch
from worldloom.kinds.town.simulation.world import TownWorld
from worldloom.kinds.town.tables import HOURS_PER_DAY
from worldloom.kinds.town.universe import Town
from worldloom.search.planner import Planner, needs
from worldloom.universe import check
from worldloom.universe.diagnostics import join_names
from worldloom.universe.findings import Findings, PackPath

_EPISODES, _MIN_ABLATIONS = 32, 8
_SURVIVAL_LOSS, _RETURN_LOSS = 0.15, 0.3
"""The smallest losses that count, as fractions of the steps lived and of the return's advantage over random play."""


Corruption = Callable[[TownBatch], None]


@dataclass(frozen=True)
class Ablation:
    """One quantity that the agent cannot observe, and the ways to hide it from the planner."""

    description: str
    """The quantity as a message names it, such as "the hour"."""
    fields: tuple[str, ...]
    """The observation fields that would reveal it."""
    corruptions: tuple[Corruption, ...]
    """Functions that each write a wrong value of it into a batch."""
    path: PackPath = EXPOSED_PATH


def check_observation(context: DoctorContext) -> CheckTask:
    findings, ablations, limit = [], list(_ablations(context)), max(_MIN_ABLATIONS, context.max_probes // 4)
    pending = ablations[:limit]
    if untried := [each.description for each in ablations[limit:]]:
        context.notes.append(f"The agent observes so little that some things were not tried: {join_names(untried, 8)}.")
    for planner, describe_loss in (
        (context.survival_planner, _survival_loss),
        (context.reward_planner, partial(_return_loss, context)),
    ):
        if not pending:
            break
        baseline = yield from play_planner(planner, _EPISODES, context.seed, 0)
        for ablation in pending.copy():
            losses: dict[RolloutStats, str] = {}
            for corruption in ablation.corruptions:
                ablated = yield from _play_ablated(
                    planner, ablation.description, corruption, len(baseline.lengths), context.seed
                )
                losses |= {ablated: loss} if (loss := describe_loss(baseline, ablated)) else {}
            if losses:
                findings.append(_finding(context, ablation, losses))
                pending.remove(ablation)
    return findings


def _play_ablated(planner: Planner, description: str, corrupt: Corruption, episodes: int, seed: int) -> RolloutTask:
    corrupted, heuristic = (
        TownWorld(without_observation(planner.town), episodes),
        planner.with_parameters(planner.parameters),
    )

    def choose(world: TownWorld) -> Table:
        for name in (*STATE_FIELDS, "masks"):
            getattr(corrupted.batch, name)[...] = getattr(world.batch, name)
        corrupt(corrupted.batch)
        return heuristic.act(corrupted)

    return collect_rollouts(planner.town, f"The planner, not knowing {description}", choose, episodes, seed)


def _survival_loss(baseline: RolloutStats, ablated: RolloutStats) -> str | None:
    if ConfidenceInterval.of(baseline.lengths - ablated.lengths).low > _SURVIVAL_LOSS * baseline.lengths.mean():
        return f"it lives {ablated.lengths.mean():,.0f} steps, not {baseline.lengths.mean():,.0f}"
    return None


def _return_loss(context: DoctorContext, baseline: RolloutStats, ablated: RolloutStats) -> str | None:
    advantage = baseline.returns.mean() - context.random_rollouts.returns.mean()
    if advantage > 0 and ConfidenceInterval.of(baseline.returns - ablated.returns).low > _RETURN_LOSS * advantage:
        return f"it earns {ablated.returns.mean():,.4g}, not {baseline.returns.mean():,.4g}"
    return None


def _finding(context: DoctorContext, ablation: Ablation, losses: dict[RolloutStats, str]) -> Finding:
    town, fields, ablated = context.town, " and ".join(ablation.fields), next(iter(losses))
    evidence = [f"When it is misled about that alone, {losses[ablated]}."]
    if len(losses) < len(ablation.corruptions):
        evidence.append("Not every wrong guess costs that much, so an agent may manage without.")
    if town.pack.environment.partial_observability or getattr(town.brain.architecture, "type", "") == "recurrent":
        evidence.append("A network with memory may work some of it out from what it has seen.")
    fixed_universe = check(source := add_observed_fields(town, ablation.fields)).universe
    can_see = fixed_universe is not None and fixed_universe.observation.varies.sum() > town.observation.varies.sum()
    hint = f"add {fields} to exposed_observations" if can_see else f"let the agent read {fields}, and observe it"
    message = f"The planner relies on {ablation.description}, which the agent does not observe"
    remedy = Remedy(f"Observe {fields}", source, ablation.fields) if can_see else None
    hint += ", unless it is meant to be hidden"
    return context.finding("hidden-state", ablation.path, message, evidence, hint, ablated.example(), remedy)


def _ablations(context: DoctorContext) -> Iterator[Ablation]:
    town, rules = context.town, context.town.rules
    inputs = set(compress(town.observation.names, town.observation.varies))
    fields = {name.partition("[")[0] for name in inputs}
    yield from _spatial_ablations(context, fields)
    if rules.clock and "hour" not in fields and not {"time_sin", "time_cos"} <= fields:
        yield Ablation("the hour", tuple(sorted({"time_sin", "time_cos"} - fields, reverse=True)), (_shift_clock,))
    if rules.clock and "interaction_progress" not in fields and (rules.affordances["ticks"] > 1).any():
        yield Ablation("how far a use has got", ("interaction_progress",), (_forget_progress,))
    for meter, appearance in enumerate(town.meters):
        if not {appearance.name, f"meters[{appearance.name}]"} & inputs and context.meter_min(
            meter
        ) < context.meter_max(meter):
            own = slice(meter, meter + 1)
            corruptions = tuple(
                partial(_freeze_slots, own, levels[own])
                for levels in (rules.initial_slots, context.survival_rollouts.meter_mean)
            )
            yield Ablation(appearance.name, (appearance.name,), corruptions, context.meter_path(meter))
    for variable in build_symbol_table(town.pack, Findings(town.source)).variables.values():
        slots = slice(variable.slot, variable.slot + variable.size)
        is_written = variable.group == "custom" and np.isin(np.r_[slots], needs.written_variable_slots(rules)).any()
        if is_written and variable.name not in fields:
            yield Ablation(
                variable.name, (variable.name,), (partial(_freeze_slots, slots, rules.initial_slots[slots]),)
            )


def _spatial_ablations(context: DoctorContext, fields: set[str]) -> Iterator[Ablation]:
    town, rules = context.town, context.town.rules
    if not len(rules.axes) or not len(rules.places) or "affordance_offsets" in fields:
        return
    view_range = _view_range(town, fields)
    if not rules.places["fixed"].all():
        yield Ablation("where each affordance is", ("affordance_offsets",), (partial(_swap_layouts, view_range),))
    elif not {"position", "grid_encoding"} & fields and view_range < rules.axes["span"].max():
        corruptions = tuple(
            partial(_freeze_position, context.survival_rollouts.initial_state, knows_places)
            for knows_places in (False, True)
        )
        yield Ablation("its own position", ("position",), corruptions)


def _view_range(town: Town, fields: set[str]) -> float:
    """Return how many cells away the agent can tell affordances apart. A plain map shows only that one is there."""
    if len(town.deployed) == 1 and "grid_encoding" in fields:
        return np.inf
    return (
        town.rules.vision_range
        if "local_view" in fields or (len(town.deployed) == 1 and "local_window" in fields)
        else -1
    )


def _swap_layouts(view_range: float, batch: TownBatch) -> None:
    unseen = np.abs(batch.layout - batch.position[:, None]).max(axis=2) > view_range
    batch.layout[unseen], batch.cells[unseen] = (
        np.roll(rows, 1, axis=0)[unseen] for rows in (batch.layout, batch.cells)
    )


def _freeze_position(start: dict[str, Table], knows_places: bool, batch: TownBatch) -> None:
    """Put each agent back at its start. With `knows_places`, one that stands on an affordance keeps its position."""
    lost = (batch.agents["end_near"] == 0) | (not knows_places)
    batch.position[lost], batch.agents["cell"][lost] = start["position"][0], start["agents.cell"][0]


def _shift_clock(batch: TownBatch) -> None:
    shift = (HOURS_PER_DAY // 2 + 7 * np.arange(len(batch.agents), dtype=np.int32)) % HOURS_PER_DAY
    batch.agents["step"] += shift
    batch.ready[...] += shift[:, None]


def _forget_progress(batch: TownBatch) -> None:
    batch.agents["progress"] = 0


def _freeze_slots(slots: slice, values: Table, batch: TownBatch) -> None:
    batch.slots[slots] = values[:, None]
