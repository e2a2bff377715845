"""The doctor's check that survival is neither impossible nor trivial."""

from collections import Counter, deque
from collections.abc import Generator, Iterator
from itertools import pairwise

import numpy as np

from worldloom.analysis.booking import book
from worldloom.analysis.causes import Cause, Causes
from worldloom.analysis.doctor.case import Case, Checking
from worldloom.analysis.doctor.diagnosis import Witness, is_cut_short
from worldloom.analysis.doctor.plays import Play
from worldloom.universe.diagnostics import listed
from worldloom.universe.town.rules import NONE
from worldloom.universe.town.town import Town
from worldloom.universe.town.uses import gains
from worldloom.worlds.protocol import State

NEARLY_ALWAYS, _MOSTLY = 0.9, 0.5
"""Thresholds on the fraction of episodes that reach the lifespan."""
_BOOKED_RULES = 20_000
"""A meter's budget covers the last steps of an episode, as many as apply about this many rules."""
_AT_ONCE = 25


def check_survival(case: Case) -> Checking:
    town, simple = case.town, max(case.random, case.constant, key=lambda each: each.success_rate)
    if simple.success_rate >= _MOSTLY and not is_cut_short(town):
        message = f"{simple.label} reaches the lifespan, so staying alive needs no skill"
        hint = "make a meter run down faster, or the lifespan longer"
        hint = hint if len(town.rules.deaths) else "add a terminal condition, if the agent is meant to be able to die"
        path = ("training", "curriculum", "max_steps_per_episode") if len(town.rules.deaths) else ("bars", "bars")
        evidence = [_record(each) for each in (case.random, case.constant)]
        return [case.finding("trivial", path, message, evidence, hint, simple.witness(int(simple.lengths.argmax())))]
    plays = case.survival, case.reward, case.random, case.constant
    if max(each.success_rate for each in plays) >= NEARLY_ALWAYS:
        return []
    best = max(plays, key=lambda each: each.score().survival.low)  # The mean would reward a few lucky episodes.
    ending = int(np.bincount(best.endings[best.endings != town.success]).argmax())
    deaths = np.flatnonzero(best.endings == ending)
    witness = best.witness(int(deaths[np.argsort(best.lengths[deaths])[len(deaths) // 2]]))
    fatal = town.rules.conditions[town.rules.deaths["condition"][town.rules.deaths["ending"] == ending][0]]
    meter, name = int(fatal.meter), town.meters[fatal.meter].name
    budget = yield from _budget(witness, meter)
    is_excess = fatal.inside and fatal.low > town.rules.initial[meter]
    reaches = "reliably reaches" if any(each.success_rate for each in plays) else "reaches"
    goal = "" if is_cut_short(town) else "the lifespan of "
    message = (
        f"No policy tried {reaches} {goal}{town.lifespan:,} steps: the best lives about {best.lengths.mean():,.0f}, "
        f"until {name} {'rises too high' if is_excess else 'runs out'}, "
        f"and dies in {1 - best.success_rate:.0%} of its episodes"
    )
    evidence = [_record(best), f'{len(deaths)} of its deaths end with "{town.endings[ending].label}".', *budget]
    hint = f"ease what {'raises' if is_excess else 'drains'} {name}, or add to what brings it back"
    hint += ". A better policy than those tried may still exist"
    return [case.finding("not-survived", case.meter_path(meter, "base_depletion"), message, evidence, hint, witness)]


def _record(play: Play) -> str:
    reached, episodes = np.count_nonzero(play.endings == play.town.success), len(play.lengths)
    return (
        f"{play.label} lives {play.lengths.mean():,.0f} of {play.town.lifespan:,} steps, "
        f"and reaches the end in {reached} of {episodes} episode{'s' * (episodes > 1)}."
    )


def _budget(witness: Witness, meter: int) -> Generator[float, None, list[str]]:
    """Return sentences on what raised and lowered a meter in an episode, according to the ledger."""
    town, causes = witness.town, Causes.of(witness.town)
    states = deque[State](maxlen=max(_AT_ONCE, _BOOKED_RULES // (len(causes.depletion) + len(causes.couplings))) + 1)
    for world in witness.worlds():
        states.append(world.get_state())
        yield 0.0
    steps, totals = list(pairwise(states)), Counter[Cause]()
    for first in range(0, len(steps), _AT_ONCE):
        for changes in book(town, causes, steps[first : first + _AT_ONCE]):
            totals.update(changes.get(meter, {}))
        yield first / len(steps)
    name, span = town.meters[meter].name, "last " * (len(steps) < len(witness.actions)) + f"{len(steps):,} steps"
    budget = (
        f"Over one episode's {span}, {name} goes from {states[0]['slots'][0, meter]:.2f} to "
        f"{states[-1]['slots'][0, meter]:.2f}. On each step it loses {_side(totals, -1, len(steps))} "
        f"and gains {_side(totals, 1, len(steps))}."
    )
    return [budget, *_shortages(town, meter, totals, states[-1]["slots"][0])]


def _side(totals: Counter[Cause], sign: int, steps: int) -> str:
    """Describe the mean gain (`sign` 1) or loss (`sign` -1) per step, with its largest causes."""
    parts = sorted(((total * sign / steps, cause.name) for cause, total in totals.items() if total * sign > 0))[::-1]
    itemised = listed((f"{name} {amount:.2g}" for amount, name in parts), 4)
    return f"{sum(amount for amount, _ in parts):.3g} ({itemised})" if parts else "nothing"


def _shortages(town: Town, meter: int, totals: Counter[Cause], levels: np.ndarray) -> Iterator[str]:
    """Yield sentences on why the meter was not restored: a low source meter, no affordance for it, or no money."""
    rules, names = town.rules, [each.name for each in town.meters]
    worst = min(totals, key=totals.__getitem__, default=None)
    if levels[meter] >= rules.initial[meter]:
        return
    if worst and worst.kind in ("cascade", "modulation") and worst.source:
        yield f"The largest loss comes from {worst.source}, which ends at {levels[names.index(worst.source)]:.2f}."
    affordances = town.pack.affordances.affordances
    prices = {
        name: float(rules.affordances[number].price)
        for name, number in town.deployed.items()
        if names[meter] in gains(affordances[number])
    }
    if not prices:
        yield f"No affordance restores {names[meter]}."
    elif rules.money != NONE and levels[rules.money] < prices[cheapest := min(prices, key=prices.__getitem__)]:
        money = f"{names[rules.money]} ends at {levels[rules.money]:.2f}"
        yield f"{cheapest} would restore it for {prices[cheapest]:.3g}, but {money}."
