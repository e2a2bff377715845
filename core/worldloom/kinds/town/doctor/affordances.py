"""The doctor's check that each affordance can be used, and is worth using."""

import numpy as np

from worldloom.jit.tables import Table
from worldloom.kinds.town.doctor.context import CheckTask, DoctorContext
from worldloom.kinds.town.doctor.diagnosis import Finding
from worldloom.kinds.town.doctor.rollouts import RolloutStats
from worldloom.kinds.town.editing.observability import without_observation
from worldloom.kinds.town.tables import NONE
from worldloom.search.planner.options import opening_table
from worldloom.universe.diagnostics import join_names
from worldloom.universe.findings import PackPath
from worldloom.worlds import open_world

_RARE_USE_FRACTION = 0.002
"""Use on a smaller fraction of steps does not count, since lookahead sometimes picks a useless option to delay."""


def check_affordances(context: DoctorContext) -> CheckTask:
    town, findings, probes_left = context.town, [], context.max_probes
    layouts = open_world(without_observation(town), len(context.survival_rollouts.lengths), seed=context.seed)
    has_route = np.isfinite(context.survival_planner.steps_to_places(layouts))
    for index in town.deployed.values():
        yield index / len(town.affordances)
        affordance = town.rules.affordances[index]
        if not (is_reachable := has_route[:, affordance.first_place : affordance.end_place].max(axis=1)).all():
            findings.append(_no_route_finding(context, index, is_reachable))
            continue
        if not _was_used(context, index):
            if (probes_left := probes_left - 1) == -1:
                context.notes.append("So many affordances went unused that only the first were tried on purpose.")
            if probes_left < 0:
                continue
            probe = yield from context.probe(
                _parameters_seeking(context, index), f"trying to use {town.affordances[index].name}"
            )
        if not _was_used(context, index):
            findings.append(_unusable_finding(context, index, probe))
        elif not any(
            _is_worth_using(context, index, each) for each in (context.survival_rollouts, context.reward_rollouts)
        ):
            findings.append(_unused_finding(context, index))
    return sorted(findings, key=lambda finding: finding.code == "unused")


def _affordance_path(index: int, key: str = "name") -> PackPath:
    return "affordances", "affordances", index, key


def _was_used(context: DoctorContext, index: int) -> bool:
    """Whether any rollout completed a use of the affordance. If a use can fail at random, beginning one is enough."""
    always_succeeds = context.town.rules.affordances[index].success >= 1
    return any(
        each.was_completed[index] if always_succeeds else each.use_steps[:, index].any()
        for each in context.all_rollouts
    )


def _is_worth_using(context: DoctorContext, index: int, rollouts: RolloutStats) -> bool:
    ticks, town = rollouts.use_steps[:, index], context.town
    gives = bool(context.gains[index]) or index in town.rules.prerequisites
    return bool(ticks.sum() > (0 if gives else _RARE_USE_FRACTION * rollouts.lengths.sum()))


def _parameters_seeking(context: DoctorContext, index: int) -> Table:
    """Return planner parameters that save up for an affordance, bring meters within its gates, and then use it."""
    rules, space = context.town.rules, context.survival_planner.parameter_space
    affordance, parameters = (
        rules.affordances[index],
        space.prefer_affordance(context.survival_planner.parameters, index),
    )
    if affordance.price > 0 and rules.money != NONE:
        parameters = space.target_meter(parameters, rules.money, 1.25)
    for gate in rules.gates[affordance.first_gate : affordance.end_gate]:
        parameters = space.target_meter(parameters, gate.meter, (max(gate.low, -0.5) + min(gate.high, 1.5)) / 2)
    return parameters


def _no_route_finding(context: DoctorContext, index: int, is_reachable: Table) -> Finding:
    town, name = context.town, context.town.affordances[index].name
    layouts = "" if not is_reachable.any() else f" in {np.count_nonzero(~is_reachable)} of {len(is_reachable)} layouts"
    if town.rules.has_walls:
        message, hint = f"{name} is walled off{layouts}", "open a way through the walls, or move it"
        path: PackPath = ("substrate", "grid", "map")
    else:
        message, hint = f"No enabled move leads to {name}{layouts}", "enable more moves, or move it"
        path = ("training", "training", "enabled_actions")
    evidence = f"A search of the grid by every enabled move finds no way from the start to any {name}."
    return context.finding(
        "unreachable", path, message, [evidence], hint, context.survival_rollouts.example(int(is_reachable.argmin()))
    )


def _unusable_finding(context: DoctorContext, index: int, probe: RolloutStats) -> Finding:
    key, problem, evidence, hint = _find_obstacle(context, index)
    tried = f"No use of it was completed in {context.episodes:,} episodes, though the planner set out to."
    message = f"{context.town.affordances[index].name} {problem}"
    return context.finding(
        "unreachable", _affordance_path(index, key), message, [*evidence, tried], hint, probe.example()
    )


def _find_obstacle(context: DoctorContext, index: int) -> tuple[str, str, list[str], str]:
    """Return why an affordance cannot be used: the key of the pack to blame, the problem, its evidence and a hint."""
    town, rules, affordance = context.town, context.town.rules, context.town.rules.affordances[index]
    hours, longest = opening_table(rules)[index], max(int(each.lengths.max()) for each in context.all_rollouts)
    if index not in context.survival_planner.parameter_space.group_affordances:
        return "name", "has no enabled action to use it", [], "add that action to enabled_actions"
    if hours["wait"][0] >= longest:
        evidence = f"It opens at hour {hours['wait'][0]}, and the longest life ends after {longest} steps."
        return "operating_hours", "is never open", [evidence], "open it earlier"
    if (
        rules.money != NONE
        and affordance.price > (max_money := context.meter_max(rules.money)) - rules.money_per_interact
    ):
        evidence = (
            f"It costs {affordance.price:.3g}, and {town.meters[rules.money].name} never rose above {max_money:.3g}."
        )
        key = "costs_per_tick" if affordance.ticks > 1 else "costs"
        return key, "is never affordable", [evidence], "lower its price, or raise the pay"
    for gate in rules.gates[affordance.first_gate : affordance.end_gate]:
        meter, low, high = town.meters[gate.meter].name, context.meter_min(gate.meter), context.meter_max(gate.meter)
        if high < gate.low or low > gate.high:
            bound = f"at least {gate.low:.3g}" if high < gate.low else f"at most {gate.high:.3g}"
            evidence = f"It needs {meter} to be {bound}, and {meter} stayed between {low:.3g} and {high:.3g}."
            key = "availability" if town.pack.affordances.affordances[index].availability else "capabilities"
            return key, f"is never allowed by {meter}", [evidence], "widen the bounds"
    required = rules.prerequisites[affordance.first_required : affordance.end_required]
    if lacking := [
        town.affordances[other].name
        for other in required
        if not any(p.was_completed[other] for p in context.all_rollouts)
    ]:
        evidence = f"It first needs {join_names(lacking)}, which no play completed."
        return "capabilities", "is never unlocked", [evidence], "make that usable, or remove the prerequisite"
    if hours["stay"].max() < affordance.ticks:
        evidence = f"A use takes {affordance.ticks:,} steps, and it stays open for {hours['stay'].max()}."
        return "operating_hours", "is never open for long enough", [evidence], "widen its hours, or shorten its use"
    if any(each.use_steps[:, index].any() for each in context.all_rollouts):
        return "duration_ticks", "is begun but never completed", [], "shorten its use, or lower what each tick costs"
    return "name", "was never reached while it was usable", [], "move it nearer, or widen its hours"


def _unused_finding(context: DoctorContext, index: int) -> Finding:
    town, ticks = (
        context.town,
        context.survival_rollouts.use_steps.sum(axis=0) + context.reward_rollouts.use_steps.sum(axis=0),
    )
    gains = context.gains
    evidence = ["It can be used, but the planner had no use for it, either to survive or for reward."]
    if meter := max(gains[index], key=gains[index].__getitem__, default=None):
        alternatives = [town.affordances[other].name for other in np.flatnonzero(ticks) if meter in gains[other]]
        instead = f"gets from {join_names(alternatives)}" if alternatives else "does without"
        evidence.append(f"It mainly raises {meter}, which the planner {instead}.")
    else:
        evidence.append("It raises no meter.")
    hint = "make it cheaper or stronger, make what it gives matter, or remove it, unless it is meant as a trap"
    message = f"{town.affordances[index].name} is never worth using"
    return context.finding(
        "unused", _affordance_path(index), message, evidence, hint, context.survival_rollouts.example()
    )
