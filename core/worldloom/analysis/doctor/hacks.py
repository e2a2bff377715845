"""The doctor's check for reward hacking: whether the reward pays for dying early or for repeating one thing."""

from collections.abc import Iterator

import numpy as np

from worldloom.analysis.doctor.case import Case, Checking
from worldloom.analysis.doctor.diagnosis import Estimate
from worldloom.analysis.doctor.plays import Play
from worldloom.universe.findings import Path
from worldloom.universe.town.rules import ActionKind

REWARD: Path = ("drive_as_code", "drive_as_code")

_MUCH_SOONER = 0.75
_MORE, _MUCH_MORE = 0.02, 0.25
"""Gains in return, as fractions of the return of play for survival."""
_ALL_THE_TIME = 0.75
_PAID_BY_THE_DEED = ("completion_bonus", "streak_bonus", "timing_bonus", "approach_reward", "vfs_variable")
"""Shaping terms that pay for every repetition, whether or not the agent is any better off."""


def check_reward(case: Case) -> Checking:
    """Compare play for reward with play for survival, on the same layouts."""
    yield 0.0
    town, sober = case.town, case.survival
    greedy = max(case.reward, case.greedy_constant, key=lambda each: each.returns.mean())
    both = slice(min(len(sober.lengths), len(greedy.lengths)))
    extra, usual = Estimate.of(greedy.returns[both] - sober.returns[both]), float(sober.returns[both].mean())
    if extra.low <= _MORE * abs(usual) + 1e-6:
        return []
    own, others = greedy.terms[both].mean(axis=0), sober.terms[both].mean(axis=0)
    term = int((own - others).argmax())
    name, shaping = town.reward_terms[term], town.pack.reward.shaping[term - 1 : term] if term else []
    lives, habits, sober_habits = greedy.lengths[both].mean(), dict(_habits(greedy)), dict(_habits(sober))
    habit = max(habits, key=lambda each: habits[each] - sober_habits[each], default="")
    habit = next((named for named in habits if shaping and named == _subject(case, shaping[0])), habit)
    is_farmed = shaping and shaping[0].type in _PAID_BY_THE_DEED and own[term] >= max(2 * others[term], extra.mean / 2)
    is_endless = habit and habits[habit] >= max(_ALL_THE_TIME, 2 * sober_habits[habit])
    if lives < _MUCH_SOONER * sober.lengths[both].mean():
        how = f"while dying after {lives:,.0f} steps, not {sober.lengths[both].mean():,.0f}"
        hint = "pay more for each step alive, or on retirement, than the agent can gain by dying"
    elif extra.mean >= _MUCH_MORE * abs(usual) and (is_farmed or is_endless):
        how = f"by repeating {habit}" if habit else "by repeating one thing"
        hint = f'lower "{name}", or pay for the state that you want and not for the deed'
    else:
        return []
    evidence = [
        f"{greedy.label} earns {usual + extra.mean:,.4g}, and play for survival {usual:,.4g} on the same layouts.",
        f'The term "{name}" pays it {own[term]:,.4g}, and play for survival {others[term]:,.4g}.',
    ]
    if habit and habits[habit] > sober_habits[habit]:
        evidence.append(f"{habit} takes {habits[habit]:.0%} of its steps, and {sober_habits[habit]:.0%} for survival.")
    path = (*REWARD, "shaping", term - 1, "weight") if shaping else (*REWARD, "extrinsic")
    message = f"Play for reward earns more than play for survival {how}"
    return [case.finding("reward-hack", path, message, evidence, hint, greedy.witness())]


def _habits(play: Play) -> Iterator[tuple[str, float]]:
    """Yield the fraction of steps that is spent on each affordance and custom action."""
    town, steps = play.town, play.lengths.sum()
    yield from ((name, play.ticks[:, number].sum() / steps) for name, number in town.deployed.items())
    taken = np.bincount(
        play.actions[np.arange(len(play.actions))[:, None] < play.lengths], None, len(town.action_names)
    )
    for action in np.flatnonzero(town.rules.actions["kind"] == ActionKind.CUSTOM):
        yield town.action_names[action], taken[action] / steps


def _subject(case: Case, term: object) -> str | None:
    """Return the affordance that a shaping term refers to, by its name or its id."""
    named = getattr(term, "affordance", None) or getattr(term, "target_affordance", None)
    return next(
        (each.name for each in case.town.pack.affordances.affordances if named in (each.name, each.id or "")), None
    )
