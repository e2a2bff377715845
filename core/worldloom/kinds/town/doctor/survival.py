"""The doctor's check that survival is neither impossible nor trivial."""

from collections import Counter, deque
from collections.abc import Generator, Iterator
from itertools import pairwise

import numpy as np

from worldloom.kinds.town.analysis.causes import Cause, CauseTables
from worldloom.kinds.town.analysis.tracing import trace_meter_changes
from worldloom.kinds.town.compiler.affordance_use import max_gains
from worldloom.kinds.town.doctor.context import CheckTask, DoctorContext
from worldloom.kinds.town.doctor.diagnosis import ExampleEpisode, is_lifespan_capped
from worldloom.kinds.town.doctor.rollouts import RolloutStats
from worldloom.kinds.town.tables import NONE
from worldloom.kinds.town.universe import Town
from worldloom.universe.diagnostics import join_names
from worldloom.worlds.protocol import WorldState

RELIABLE_SUCCESS_RATE, _TRIVIAL_SUCCESS_RATE = 0.9, 0.5
"""Thresholds on the fraction of episodes that reach the lifespan."""
_MAX_TRACED_RULES = 20_000
"""A meter's budget covers the last steps of an episode, as many as apply about this many rules."""
_BATCH_STEPS = 25


def check_survival(context: DoctorContext) -> CheckTask:
    town, naive = (
        context.town,
        max(context.random_rollouts, context.constant_rollouts, key=lambda each: each.success_rate),
    )
    if naive.success_rate >= _TRIVIAL_SUCCESS_RATE and not is_lifespan_capped(town):
        message = f"{naive.label} reaches the lifespan, so staying alive needs no skill"
        hint = "make a meter run down faster, or the lifespan longer"
        hint = hint if len(town.rules.deaths) else "add a terminal condition, if the agent is meant to be able to die"
        path = ("training", "curriculum", "max_steps_per_episode") if len(town.rules.deaths) else ("bars", "bars")
        evidence = [_describe_survival(each) for each in (context.random_rollouts, context.constant_rollouts)]
        return [context.finding("trivial", path, message, evidence, hint, naive.example(int(naive.lengths.argmax())))]
    candidates = context.survival_rollouts, context.reward_rollouts, context.random_rollouts, context.constant_rollouts
    if max(each.success_rate for each in candidates) >= RELIABLE_SUCCESS_RATE:
        return []
    best = max(candidates, key=lambda each: each.score().survival.low)  # The mean would reward a few lucky episodes.
    ending = int(np.bincount(best.endings[best.endings != town.success]).argmax())
    deaths = np.flatnonzero(best.endings == ending)
    example = best.example(int(deaths[np.argsort(best.lengths[deaths])[len(deaths) // 2]]))
    fatal = town.rules.conditions[town.rules.deaths["condition"][town.rules.deaths["ending"] == ending][0]]
    meter, name = int(fatal.meter), town.meters[fatal.meter].name
    budget = yield from _meter_budget(example, meter)
    is_excess = fatal.inside and fatal.low > town.rules.initial_slots[meter]
    reaches = "reliably reaches" if any(each.success_rate for each in candidates) else "reaches"
    goal = "" if is_lifespan_capped(town) else "the lifespan of "
    message = (
        f"No policy tried {reaches} {goal}{town.lifespan:,} steps: the best lives about {best.lengths.mean():,.0f}, "
        f"until {name} {'rises too high' if is_excess else 'runs out'}, "
        f"and dies in {1 - best.success_rate:.0%} of its episodes"
    )
    evidence = [
        _describe_survival(best),
        f'{len(deaths)} of its deaths end with "{town.endings[ending].label}".',
        *budget,
    ]
    hint = f"ease what {'raises' if is_excess else 'drains'} {name}, or add to what brings it back"
    hint += ". A better policy than those tried may still exist"
    return [
        context.finding("not-survived", context.meter_path(meter, "base_depletion"), message, evidence, hint, example)
    ]


def _describe_survival(rollouts: RolloutStats) -> str:
    reached, episodes = np.count_nonzero(rollouts.endings == rollouts.town.success), len(rollouts.lengths)
    return (
        f"{rollouts.label} lives {rollouts.lengths.mean():,.0f} of {rollouts.town.lifespan:,} steps, "
        f"and reaches the end in {reached} of {episodes} episode{'s' * (episodes > 1)}."
    )


def _meter_budget(example: ExampleEpisode, meter: int) -> Generator[float, None, list[str]]:
    """Return sentences on what raised and lowered a meter in an episode, according to the ledger."""
    town, causes = example.town, CauseTables.of(example.town)
    states = deque[WorldState](
        maxlen=max(_BATCH_STEPS, _MAX_TRACED_RULES // (len(causes.depletion) + len(causes.couplings))) + 1
    )
    for world in example.worlds():
        states.append(world.get_state())
        yield 0.0
    steps, totals = list(pairwise(states)), Counter[Cause]()
    for first in range(0, len(steps), _BATCH_STEPS):
        for changes in trace_meter_changes(town, causes, steps[first : first + _BATCH_STEPS]):
            totals.update(changes.get(meter, {}))
        yield first / len(steps)
    name, span = town.meters[meter].name, "last " * (len(steps) < len(example.actions)) + f"{len(steps):,} steps"
    budget = (
        f"Over one episode's {span}, {name} goes from {states[0]['slots'][0, meter]:.2f} to "
        f"{states[-1]['slots'][0, meter]:.2f}. On each step it loses {_itemise_changes(totals, -1, len(steps))} "
        f"and gains {_itemise_changes(totals, 1, len(steps))}."
    )
    return [budget, *_shortages(town, meter, totals, states[-1]["slots"][0])]


def _itemise_changes(totals: Counter[Cause], sign: int, steps: int) -> str:
    """Describe the mean gain (`sign` 1) or loss (`sign` -1) per step, with its largest causes."""
    parts = sorted(((total * sign / steps, cause.name) for cause, total in totals.items() if total * sign > 0))[::-1]
    itemised = join_names((f"{name} {amount:.2g}" for amount, name in parts), 4)
    return f"{sum(amount for amount, _ in parts):.3g} ({itemised})" if parts else "nothing"


def _shortages(town: Town, meter: int, totals: Counter[Cause], meter_values: np.ndarray) -> Iterator[str]:
    """Yield sentences on why the meter was not restored: a low source meter, no affordance for it, or no money."""
    rules, names = town.rules, [each.name for each in town.meters]
    worst = min(totals, key=totals.__getitem__, default=None)
    if meter_values[meter] >= rules.initial_slots[meter]:
        return
    if worst and worst.kind in ("cascade", "modulation") and worst.source:
        yield (
            f"The largest loss comes from {worst.source}, which ends at {meter_values[names.index(worst.source)]:.2f}."
        )
    affordances = town.pack.affordances.affordances
    prices = {
        name: float(rules.affordances[number].price)
        for name, number in town.deployed.items()
        if names[meter] in max_gains(affordances[number])
    }
    if not prices:
        yield f"No affordance restores {names[meter]}."
    elif rules.money != NONE and meter_values[rules.money] < prices[cheapest := min(prices, key=prices.__getitem__)]:
        money = f"{names[rules.money]} ends at {meter_values[rules.money]:.2f}"
        yield f"{cheapest} would restore it for {prices[cheapest]:.3g}, but {money}."
