"""The doctor's check for reward hacking: whether the reward pays for dying early or for repeating one thing."""

from collections.abc import Iterator

import numpy as np

from worldloom.kinds.town.doctor.context import CheckTask, DoctorContext
from worldloom.kinds.town.doctor.diagnosis import ConfidenceInterval
from worldloom.kinds.town.doctor.rollouts import RolloutStats
from worldloom.kinds.town.tables import ActionKind
from worldloom.universe.findings import PackPath

REWARD_PATH: PackPath = ("drive_as_code", "drive_as_code")

_EARLY_DEATH_RATIO = 0.75
_MIN_GAIN, _LARGE_GAIN = 0.02, 0.25
"""Gains in return, as fractions of the return of play for survival."""
_REPETITION_FRACTION = 0.75
_FARMABLE_TERMS = ("completion_bonus", "streak_bonus", "timing_bonus", "approach_reward", "vfs_variable")
"""Shaping terms that pay for every repetition, whether or not the agent is any better off."""


def check_reward(context: DoctorContext) -> CheckTask:
    """Compare play for reward with play for survival, on the same layouts."""
    yield 0.0
    town, baseline = context.town, context.survival_rollouts
    greedy = max(context.reward_rollouts, context.greedy_constant_rollouts, key=lambda each: each.returns.mean())
    paired = slice(min(len(baseline.lengths), len(greedy.lengths)))
    gain, baseline_return = (
        ConfidenceInterval.of(greedy.returns[paired] - baseline.returns[paired]),
        float(baseline.returns[paired].mean()),
    )
    if gain.low <= _MIN_GAIN * abs(baseline_return) + 1e-6:
        return []
    greedy_terms, baseline_terms = greedy.term_totals[paired].mean(axis=0), baseline.term_totals[paired].mean(axis=0)
    term = int((greedy_terms - baseline_terms).argmax())
    name, shaping = town.reward_terms[term], town.pack.reward.shaping[term - 1 : term] if term else []
    mean_length, fractions, baseline_fractions = (
        greedy.lengths[paired].mean(),
        dict(_step_fractions(greedy)),
        dict(_step_fractions(baseline)),
    )
    repeated = max(fractions, key=lambda each: fractions[each] - baseline_fractions[each], default="")
    repeated = next(
        (named for named in fractions if shaping and named == _named_affordance(context, shaping[0])), repeated
    )
    is_farmed = (
        shaping
        and shaping[0].type in _FARMABLE_TERMS
        and greedy_terms[term] >= max(2 * baseline_terms[term], gain.mean / 2)
    )
    is_repetitive = repeated and fractions[repeated] >= max(_REPETITION_FRACTION, 2 * baseline_fractions[repeated])
    if mean_length < _EARLY_DEATH_RATIO * baseline.lengths[paired].mean():
        how = f"while dying after {mean_length:,.0f} steps, not {baseline.lengths[paired].mean():,.0f}"
        hint = "pay more for each step alive, or on retirement, than the agent can gain by dying"
    elif gain.mean >= _LARGE_GAIN * abs(baseline_return) and (is_farmed or is_repetitive):
        how = f"by repeating {repeated}" if repeated else "by repeating one thing"
        hint = f'lower "{name}", or pay for the state that you want and not for the deed'
    else:
        return []
    evidence = [
        f"{greedy.label} earns {baseline_return + gain.mean:,.4g}, and play for survival "
        f"{baseline_return:,.4g} on the same layouts.",
        f'The term "{name}" pays it {greedy_terms[term]:,.4g}, and play for survival {baseline_terms[term]:,.4g}.',
    ]
    if repeated and fractions[repeated] > baseline_fractions[repeated]:
        evidence.append(
            f"{repeated} takes {fractions[repeated]:.0%} of its steps, and {baseline_fractions[repeated]:.0%} "
            "for survival."
        )
    path = (*REWARD_PATH, "shaping", term - 1, "weight") if shaping else (*REWARD_PATH, "extrinsic")
    message = f"Play for reward earns more than play for survival {how}"
    return [context.finding("reward-hack", path, message, evidence, hint, greedy.example())]


def _step_fractions(rollouts: RolloutStats) -> Iterator[tuple[str, float]]:
    """Yield the fraction of steps that is spent on each affordance and custom action."""
    town, steps = rollouts.town, rollouts.lengths.sum()
    yield from ((name, rollouts.use_steps[:, number].sum() / steps) for name, number in town.deployed.items())
    taken = np.bincount(
        rollouts.actions[np.arange(len(rollouts.actions))[:, None] < rollouts.lengths], None, len(town.action_names)
    )
    for action in np.flatnonzero(town.rules.actions["kind"] == ActionKind.CUSTOM):
        yield town.action_names[action], taken[action] / steps


def _named_affordance(context: DoctorContext, term: object) -> str | None:
    """Return the affordance that a shaping term refers to, by its name or its id."""
    named = getattr(term, "affordance", None) or getattr(term, "target_affordance", None)
    return next(
        (each.name for each in context.town.pack.affordances.affordances if named in (each.name, each.id or "")), None
    )
