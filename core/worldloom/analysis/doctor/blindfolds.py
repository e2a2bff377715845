"""The doctor's check for hidden state: whether the planner relies on something that the agent cannot observe.

Each unobserved quantity is ablated: the planner's heuristic chooses in a copy of the world where it is corrupted.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from worldloom.analysis.doctor.case import Case, Checking
from worldloom.analysis.doctor.diagnosis import Estimate, Finding, Remedy
from worldloom.analysis.doctor.players import planning
from worldloom.analysis.doctor.plays import Play, Playing, play
from worldloom.search.planner import Planner, needs
from worldloom.universe import check
from worldloom.universe.diagnostics import listed
from worldloom.universe.findings import Findings, Path
from worldloom.universe.town.exposing import EXPOSED, blinded, with_fields
from worldloom.universe.town.rules import HOURS, Table
from worldloom.universe.town.symbols import declare
from worldloom.universe.town.town import Town
from worldloom.worlds.town.batch import STATE, Batch
from worldloom.worlds.town.world import TownWorld

_EPISODES, _FEWEST_TRIED = 32, 8
_SHORTER, _POORER = 0.15, 0.3
"""The smallest losses that count, as fractions of the steps lived and of the return's advantage over random play."""


Mislead = Callable[[Batch], None]


@dataclass(frozen=True)
class Blindfold:
    """One quantity that the agent cannot observe, and the ways to hide it from the planner."""

    lacking: str
    """The quantity as a message names it, such as "the hour"."""
    fields: tuple[str, ...]
    """The observation fields that would reveal it."""
    beliefs: tuple[Mislead, ...]
    """Functions that each write a wrong value of it into a batch."""
    path: Path = EXPOSED


def check_observation(case: Case) -> Checking:
    found, lacks, most = [], list(_blindfolds(case)), max(_FEWEST_TRIED, case.most_probes // 4)
    unseen = lacks[:most]
    if untried := [each.lacking for each in lacks[most:]]:
        case.notes.append(f"The agent observes so little that some things were not tried: {listed(untried, 8)}.")
    for planner, harm in ((case.survivor, _shortening), (case.earner, partial(_impoverishing, case))):
        if not unseen:
            break
        sighted = yield from planning(planner, _EPISODES, case.seed, 0)
        for blindfold in unseen.copy():
            losses: dict[Play, str] = {}
            for belief in blindfold.beliefs:
                blind = yield from _play_blind(planner, blindfold.lacking, belief, len(sighted.lengths), case.seed)
                losses |= {blind: loss} if (loss := harm(sighted, blind)) else {}
            if losses:
                found.append(_finding(case, blindfold, losses))
                unseen.remove(blindfold)
    return found


def _play_blind(planner: Planner, lacking: str, mislead: Mislead, episodes: int, seed: int) -> Playing:
    believed, routine = TownWorld(blinded(planner.town), episodes), planner.with_routine(planner.genes)

    def choose(world: TownWorld) -> Table:
        for name in (*STATE, "masks"):
            getattr(believed.batch, name)[...] = getattr(world.batch, name)
        mislead(believed.batch)
        return routine.act(believed)

    return play(planner.town, f"The planner, not knowing {lacking}", choose, episodes, seed)


def _shortening(sighted: Play, blind: Play) -> str | None:
    if Estimate.of(sighted.lengths - blind.lengths).low > _SHORTER * sighted.lengths.mean():
        return f"it lives {blind.lengths.mean():,.0f} steps, not {sighted.lengths.mean():,.0f}"
    return None


def _impoverishing(case: Case, sighted: Play, blind: Play) -> str | None:
    skill = sighted.returns.mean() - case.random.returns.mean()
    if skill > 0 and Estimate.of(sighted.returns - blind.returns).low > _POORER * skill:
        return f"it earns {blind.returns.mean():,.4g}, not {sighted.returns.mean():,.4g}"
    return None


def _finding(case: Case, blindfold: Blindfold, losses: dict[Play, str]) -> Finding:
    town, fields, blind = case.town, " and ".join(blindfold.fields), next(iter(losses))
    evidence = [f"When it is misled about that alone, {losses[blind]}."]
    if len(losses) < len(blindfold.beliefs):
        evidence.append("Not every wrong guess costs that much, so an agent may manage without.")
    if town.pack.environment.partial_observability or getattr(town.brain.architecture, "type", "") == "recurrent":
        evidence.append("A network with memory may work some of it out from what it has seen.")
    seeing = check(source := with_fields(town, blindfold.fields)).universe
    can_see = seeing is not None and seeing.observation.varies.sum() > town.observation.varies.sum()
    hint = f"add {fields} to exposed_observations" if can_see else f"let the agent read {fields}, and observe it"
    message = f"The planner relies on {blindfold.lacking}, which the agent does not observe"
    remedy = Remedy(f"Observe {fields}", source, blindfold.fields) if can_see else None
    hint += ", unless it is meant to be hidden"
    return case.finding("hidden-state", blindfold.path, message, evidence, hint, blind.witness(), remedy)


def _blindfolds(case: Case) -> Iterator[Blindfold]:
    town, rules = case.town, case.town.rules
    inputs = set(compress(town.observation.names, town.observation.varies))
    fields = {name.partition("[")[0] for name in inputs}
    yield from _of_space(case, fields)
    if rules.clock and "hour" not in fields and not {"time_sin", "time_cos"} <= fields:
        yield Blindfold("the hour", tuple(sorted({"time_sin", "time_cos"} - fields, reverse=True)), (_shift_the_clock,))
    if rules.clock and "interaction_progress" not in fields and (rules.affordances["ticks"] > 1).any():
        yield Blindfold("how far a use has got", ("interaction_progress",), (_forget_progress,))
    for meter, look in enumerate(town.meters):
        if not {look.name, f"meters[{look.name}]"} & inputs and case.lowest(meter) < case.highest(meter):
            own = slice(meter, meter + 1)
            beliefs = tuple(partial(_hold, own, levels[own]) for levels in (rules.initial, case.survival.usual))
            yield Blindfold(look.name, (look.name,), beliefs, case.meter_path(meter))
    for variable in declare(town.pack, Findings(town.source)).variables.values():
        slots = slice(variable.slot, variable.slot + variable.size)
        is_written = variable.group == "custom" and np.isin(np.r_[slots], needs.stocks(rules)).any()
        if is_written and variable.name not in fields:
            yield Blindfold(variable.name, (variable.name,), (partial(_hold, slots, rules.initial[slots]),))


def _of_space(case: Case, fields: set[str]) -> Iterator[Blindfold]:
    town, rules = case.town, case.town.rules
    if not len(rules.axes) or not len(rules.places) or "affordance_offsets" in fields:
        return
    sight = _sight(town, fields)
    if not rules.places["fixed"].all():
        yield Blindfold("where each affordance is", ("affordance_offsets",), (partial(_swap_layouts, sight),))
    elif not {"position", "grid_encoding"} & fields and sight < rules.axes["span"].max():
        beliefs = tuple(partial(_stay_at_start, case.survival.start, feels) for feels in (False, True))
        yield Blindfold("its own position", ("position",), beliefs)


def _sight(town: Town, fields: set[str]) -> float:
    """Return how many cells away the agent can tell affordances apart. A plain map shows only that one is there."""
    if len(town.deployed) == 1 and "grid_encoding" in fields:
        return np.inf
    return town.rules.vision if "local_view" in fields or (len(town.deployed) == 1 and "local_window" in fields) else -1


def _swap_layouts(sight: float, batch: Batch) -> None:
    unseen = np.abs(batch.layout - batch.position[:, None]).max(axis=2) > sight
    batch.layout[unseen], batch.cells[unseen] = (
        np.roll(rows, 1, axis=0)[unseen] for rows in (batch.layout, batch.cells)
    )


def _stay_at_start(start: dict[str, Table], feels: bool, batch: Batch) -> None:
    """Put each agent back at its start. With `knows_places`, one that stands on an affordance keeps its position."""
    lost = (batch.agents["end_near"] == 0) | (not feels)
    batch.position[lost], batch.agents["cell"][lost] = start["position"][0], start["agents.cell"][0]


def _shift_the_clock(batch: Batch) -> None:
    shift = (HOURS // 2 + 7 * np.arange(len(batch.agents), dtype=np.int32)) % HOURS
    batch.agents["step"] += shift
    batch.ready[...] += shift[:, None]


def _forget_progress(batch: Batch) -> None:
    batch.agents["progress"] = 0


def _hold(slots: slice, values: Table, batch: Batch) -> None:
    batch.slots[slots] = values[:, None]
