"""Exploration after a search: sample the move that training plays. Policies and masks are [B, K], over root edges."""

import numpy as np

from worldloom.agents.planning.settings import SearchSettings
from worldloom.search.mcts import Verdict
from worldloom.search.mcts.forest import Indices
from worldloom.worlds.protocol import Flags, Floats


def temperature_after(updates: int, settings: SearchSettings) -> float:
    """Return the temperature, which halves at 50% and again at 75% of `cooling_updates`."""
    span = settings.cooling_updates
    return settings.temperature / (2 ** ((updates >= span / 2) + (updates >= 3 * span / 4)) if span else 1)


def explored(
    verdict: Verdict, allowed: Flags, temperatures: Floats, whims: Floats, random: np.random.Generator
) -> Indices:
    """Return each tree's slot [B]: uniform with probability `epsilons` [B], or else sampled at `temperatures` [B].

    At a temperature of 0, the search's own choice takes the place of the sample.
    """
    gumbel = random.gumbel(size=allowed.shape)
    tempered = _logarithm(verdict.policies) / np.where(temperatures, temperatures, 1)[:, None]
    drawn = np.where(verdict.policies > 0, tempered + gumbel, -np.inf).argmax(1)
    any_move = np.where(allowed, gumbel, -np.inf).argmax(1)
    return np.where(random.random(len(drawn)) < whims, any_move, np.where(temperatures, drawn, verdict.slots))


def uncertainty(shares: Floats, allowed: Flags) -> float:
    """Return the entropy of the search policies as a fraction of the maximum."""
    entropy, most = -(shares * _logarithm(shares)).sum(), np.log(allowed.sum(1).clip(1)).sum()
    return min(1.0, float(entropy / max(most, 1e-8)))


def _logarithm(shares: Floats) -> Floats:
    return np.log(shares.astype(float).clip(1e-300))
