"""Exploration after a search: sample the move that training plays. Policies and masks are [B, K], over root edges."""

import numpy as np

from worldloom.agents.muzero.config import MuZeroLearnerSettings
from worldloom.search.mcts import SearchOutput
from worldloom.search.mcts.batched_tree import Indices
from worldloom.worlds.protocol import Flags, Floats


def temperature_at(updates: int, settings: MuZeroLearnerSettings) -> float:
    """Return the temperature, which halves at 50% and again at 75% of `cooling_updates`."""
    span = settings.cooling_updates
    return settings.temperature / (2 ** ((updates >= span / 2) + (updates >= 3 * span / 4)) if span else 1)


def sample_slots(
    output: SearchOutput, edge_mask: Flags, temperatures: Floats, epsilons: Floats, rng: np.random.Generator
) -> Indices:
    """Return each tree's slot [B]: uniform with probability `epsilons` [B], or else sampled at `temperatures` [B].

    At a temperature of 0, the search's own choice takes the place of the sample.
    """
    gumbel = rng.gumbel(size=edge_mask.shape)
    tempered = _safe_log(output.action_weights) / np.where(temperatures, temperatures, 1)[:, None]
    sampled = np.where(output.action_weights > 0, tempered + gumbel, -np.inf).argmax(1)
    uniform = np.where(edge_mask, gumbel, -np.inf).argmax(1)
    return np.where(rng.random(len(sampled)) < epsilons, uniform, np.where(temperatures, sampled, output.slots))


def normalised_entropy(probabilities: Floats, edge_mask: Flags) -> float:
    """Return the entropy of the search policies as a fraction of the maximum."""
    entropy, max_entropy = -(probabilities * _safe_log(probabilities)).sum(), np.log(edge_mask.sum(1).clip(1)).sum()
    return min(1.0, float(entropy / max(max_entropy, 1e-8)))


def _safe_log(probabilities: Floats) -> Floats:
    return np.log(probabilities.astype(float).clip(1e-300))
