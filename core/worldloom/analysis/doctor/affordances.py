"""The doctor's check that each affordance can be used, and is worth using."""

import numpy as np

from worldloom.analysis.doctor.case import Case, Checking
from worldloom.analysis.doctor.diagnosis import Finding
from worldloom.analysis.doctor.plays import Play
from worldloom.search.planner.options import openings
from worldloom.universe.diagnostics import listed
from worldloom.universe.findings import Path
from worldloom.universe.town.exposing import blinded
from worldloom.universe.town.rules import NONE, Table
from worldloom.worlds import open_world

_RARELY = 0.002
"""Use on a smaller fraction of steps does not count, since lookahead sometimes picks a useless option to delay."""


def check_affordances(case: Case) -> Checking:
    town, found, probes = case.town, [], case.most_probes
    layouts = open_world(blinded(town), len(case.survival.lengths), seed=case.seed)
    has_way = np.isfinite(case.survivor.steps_to_places(layouts))
    for number in town.deployed.values():
        yield number / len(town.affordances)
        affordance = town.rules.affordances[number]
        if not (ways := has_way[:, affordance.first_place : affordance.end_place].max(axis=1)).all():
            found.append(_walled_off(case, number, ways))
            continue
        if not _has_served(case, number):
            if (probes := probes - 1) == -1:
                case.notes.append("So many affordances went unused that only the first were tried on purpose.")
            if probes < 0:
                continue
            seeking = yield from case.probe(_seeking(case, number), f"trying to use {town.affordances[number].name}")
        if not _has_served(case, number):
            found.append(_out_of_reach(case, number, seeking))
        elif not any(_is_worth_using(case, number, each) for each in (case.survival, case.reward)):
            found.append(_unused(case, number))
    return sorted(found, key=lambda finding: finding.code == "unused")


def _path(number: int, key: str = "name") -> Path:
    return "affordances", "affordances", number, key


def _has_served(case: Case, number: int) -> bool:
    """Whether any rollout completed a use of the affordance. If a use can fail at random, beginning one is enough."""
    is_sure = case.town.rules.affordances[number].success >= 1
    return any(each.completed[number] if is_sure else each.ticks[:, number].any() for each in case.plays)


def _is_worth_using(case: Case, number: int, play: Play) -> bool:
    ticks, town = play.ticks[:, number], case.town
    gives = bool(case.gains[number]) or number in town.rules.required
    return bool(ticks.sum() > (0 if gives else _RARELY * play.lengths.sum()))


def _seeking(case: Case, number: int) -> Table:
    """Return planner parameters that save up for an affordance, bring meters within its gates, and then use it."""
    rules, temperament = case.town.rules, case.survivor.temperament
    affordance, genes = rules.affordances[number], temperament.craving(case.survivor.genes, number)
    if affordance.price > 0 and rules.money != NONE:
        genes = temperament.aiming(genes, rules.money, 1.25)
    for gate in rules.gates[affordance.first_gate : affordance.end_gate]:
        genes = temperament.aiming(genes, gate.meter, (max(gate.low, -0.5) + min(gate.high, 1.5)) / 2)
    return genes


def _walled_off(case: Case, number: int, ways: Table) -> Finding:
    town, name = case.town, case.town.affordances[number].name
    layouts = "" if not ways.any() else f" in {np.count_nonzero(~ways)} of {len(ways)} layouts"
    if town.rules.has_walls:
        message, hint = f"{name} is walled off{layouts}", "open a way through the walls, or move it"
        path: Path = ("substrate", "grid", "map")
    else:
        message, hint = f"No enabled move leads to {name}{layouts}", "enable more moves, or move it"
        path = ("training", "training", "enabled_actions")
    evidence = f"A search of the grid by every enabled move finds no way from the start to any {name}."
    return case.finding("unreachable", path, message, [evidence], hint, case.survival.witness(int(ways.argmin())))


def _out_of_reach(case: Case, number: int, seeking: Play) -> Finding:
    key, problem, evidence, hint = _obstacle(case, number)
    tried = f"No use of it was completed in {case.episodes:,} episodes, though the planner set out to."
    message = f"{case.town.affordances[number].name} {problem}"
    return case.finding("unreachable", _path(number, key), message, [*evidence, tried], hint, seeking.witness())


def _obstacle(case: Case, number: int) -> tuple[str, str, list[str], str]:
    """Return why an affordance cannot be used: the key of the pack to blame, the problem, its evidence and a hint."""
    town, rules, affordance = case.town, case.town.rules, case.town.rules.affordances[number]
    hours, longest = openings(rules)[number], max(int(each.lengths.max()) for each in case.plays)
    if number not in case.survivor.temperament.subjects:
        return "name", "has no enabled action to use it", [], "add that action to enabled_actions"
    if hours["wait"][0] >= longest:
        evidence = f"It opens at hour {hours['wait'][0]}, and the longest life ends after {longest} steps."
        return "operating_hours", "is never open", [evidence], "open it earlier"
    if rules.money != NONE and affordance.price > (most := case.highest(rules.money)) - rules.money_toll:
        evidence = f"It costs {affordance.price:.3g}, and {town.meters[rules.money].name} never rose above {most:.3g}."
        key = "costs_per_tick" if affordance.ticks > 1 else "costs"
        return key, "is never affordable", [evidence], "lower its price, or raise the pay"
    for gate in rules.gates[affordance.first_gate : affordance.end_gate]:
        meter, low, high = town.meters[gate.meter].name, case.lowest(gate.meter), case.highest(gate.meter)
        if high < gate.low or low > gate.high:
            bound = f"at least {gate.low:.3g}" if high < gate.low else f"at most {gate.high:.3g}"
            evidence = f"It needs {meter} to be {bound}, and {meter} stayed between {low:.3g} and {high:.3g}."
            key = "availability" if town.pack.affordances.affordances[number].availability else "capabilities"
            return key, f"is never allowed by {meter}", [evidence], "widen the bounds"
    required = rules.required[affordance.first_required : affordance.end_required]
    if lacking := [
        town.affordances[other].name for other in required if not any(p.completed[other] for p in case.plays)
    ]:
        evidence = f"It first needs {listed(lacking)}, which no play completed."
        return "capabilities", "is never unlocked", [evidence], "make that usable, or remove the prerequisite"
    if hours["stay"].max() < affordance.ticks:
        evidence = f"A use takes {affordance.ticks:,} steps, and it stays open for {hours['stay'].max()}."
        return "operating_hours", "is never open for long enough", [evidence], "widen its hours, or shorten its use"
    if any(each.ticks[:, number].any() for each in case.plays):
        return "duration_ticks", "is begun but never completed", [], "shorten its use, or lower what each tick costs"
    return "name", "was never reached while it was usable", [], "move it nearer, or widen its hours"


def _unused(case: Case, number: int) -> Finding:
    town, ticks = case.town, case.survival.ticks.sum(axis=0) + case.reward.ticks.sum(axis=0)
    given = case.gains
    evidence = ["It can be used, but the planner had no use for it, either to survive or for reward."]
    if meter := max(given[number], key=given[number].__getitem__, default=None):
        rivals = [town.affordances[other].name for other in np.flatnonzero(ticks) if meter in given[other]]
        instead = f"gets from {listed(rivals)}" if rivals else "does without"
        evidence.append(f"It mainly raises {meter}, which the planner {instead}.")
    else:
        evidence.append("It raises no meter.")
    hint = "make it cheaper or stronger, make what it gives matter, or remove it, unless it is meant as a trap"
    message = f"{town.affordances[number].name} is never worth using"
    return case.finding("unused", _path(number), message, evidence, hint, case.survival.witness())
