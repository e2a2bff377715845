"""The baselines that the doctor scores: random play, the best constant action, and the planner."""

from collections.abc import Generator

import numpy as np

from worldloom.analysis.doctor.plays import Play, Playing, play
from worldloom.search.planner import Planner
from worldloom.search.planner.tuning import varies
from worldloom.universe.town.rules import Table
from worldloom.universe.town.town import Town
from worldloom.worlds.town.world import TownWorld

_FEWEST_EPISODES = 8
_MOST_EFFORT = 5_000
_TRIAL_WORLDS, _MOST_TRIALS = 1024, 16


def episodes_for(town: Town, wanted: int) -> int:
    """Return `wanted` for a typical town, and fewer episodes for one that is larger or has a longer lifespan."""
    size = max(1.0, town.lifespan / 1000) * max(1.0, (len(town.rules.initial) + len(town.rules.places)) / 200)
    return max(min(_FEWEST_EPISODES, wanted), int(wanted / size))


def at_random(town: Town, episodes: int, seed: int) -> Playing:
    """Play uniformly random allowed actions."""
    random = np.random.default_rng(seed)

    def choose(world: TownWorld) -> Table:
        return (random.random(world.action_masks.shape, np.float32) + world.action_masks).argmax(axis=1)

    return play(town, "Random play", choose, episodes_for(town, episodes), seed)


def constantly(town: Town, episodes: int, seed: int) -> Generator[float, None, tuple[Play, Play]]:
    """Return the rollouts of the constant action that lives longest, and of the one that earns most.

    The two actions are chosen on other layouts than they are scored on.
    """
    actions = np.flatnonzero(town.rules.actions["enabled"]) if town.rules.actions["enabled"].any() else np.zeros(1, int)
    trials = int(np.clip(episodes_for(town, _TRIAL_WORLDS) // len(actions), 1, _MOST_TRIALS))
    tried = yield from play(town, "", lambda world: actions.repeat(trials), len(actions) * trials, seed + 1)
    lengths, returns = (values.reshape(-1, trials).mean(axis=1) for values in (tried.lengths, tried.returns))
    longest, richest = actions[np.lexsort((returns, lengths))[-1]], actions[returns.argmax()]
    survivor = yield from _always(town, longest, episodes, seed)
    return survivor, survivor if richest == longest else (yield from _always(town, richest, episodes, seed))


def _always(town: Town, action: int, episodes: int, seed: int) -> Playing:
    label = f"Always {town.action_labels[action]}"
    return play(town, label, lambda world: np.full(world.count, action), episodes_for(town, episodes), seed)


def planning(planner: Planner, episodes: int, seed: int, imagined_steps: float, label: str | None = None) -> Playing:
    """Play the planner, with `lookahead_steps` simulated steps in all. A town that never varies gets one episode."""
    town = planner.town
    episodes = episodes_for(town, episodes) if varies(town) else 1
    effort = min(_MOST_EFFORT, int(imagined_steps / (episodes * town.lifespan)))
    label = label or f"The planner for {planner.goal}"
    return play(town, label, planner.with_routine(planner.genes, effort).act, episodes, seed)
