"""The baselines that the doctor scores: random play, the best constant action, and the planner."""

from collections.abc import Generator

import numpy as np

from worldloom.jit.tables import Table
from worldloom.kinds.town.doctor.rollouts import RolloutStats, RolloutTask, collect_rollouts
from worldloom.kinds.town.simulation.world import TownWorld
from worldloom.kinds.town.universe import Town
from worldloom.search.planner import Planner
from worldloom.search.planner.tuning import episodes_vary

_MIN_EPISODES = 8
_MAX_EFFORT = 5_000
_TRIAL_WORLDS, _MAX_TRIALS = 1024, 16


def episodes_for(town: Town, wanted: int) -> int:
    """Return `wanted` for a typical town, and fewer episodes for one that is larger or has a longer lifespan."""
    size = max(1.0, town.lifespan / 1000) * max(1.0, (len(town.rules.initial_slots) + len(town.rules.places)) / 200)
    return max(min(_MIN_EPISODES, wanted), int(wanted / size))


def play_random(town: Town, episodes: int, seed: int) -> RolloutTask:
    """Play uniformly random allowed actions."""
    rng = np.random.default_rng(seed)

    def choose(world: TownWorld) -> Table:
        return (rng.random(world.action_masks.shape, np.float32) + world.action_masks).argmax(axis=1)

    return collect_rollouts(town, "Random play", choose, episodes_for(town, episodes), seed)


def play_best_constants(
    town: Town, episodes: int, seed: int
) -> Generator[float, None, tuple[RolloutStats, RolloutStats]]:
    """Return the rollouts of the constant action that lives longest, and of the one that earns most.

    The two actions are chosen on other layouts than they are scored on.
    """
    actions = np.flatnonzero(town.rules.actions["enabled"]) if town.rules.actions["enabled"].any() else np.zeros(1, int)
    trials = int(np.clip(episodes_for(town, _TRIAL_WORLDS) // len(actions), 1, _MAX_TRIALS))
    tried = yield from collect_rollouts(town, "", lambda world: actions.repeat(trials), len(actions) * trials, seed + 1)
    lengths, returns = (values.reshape(-1, trials).mean(axis=1) for values in (tried.lengths, tried.returns))
    longest_lived, highest_return = actions[np.lexsort((returns, lengths))[-1]], actions[returns.argmax()]
    rollouts = yield from _play_constant(town, longest_lived, episodes, seed)
    return rollouts, rollouts if highest_return == longest_lived else (
        yield from _play_constant(town, highest_return, episodes, seed)
    )


def _play_constant(town: Town, action: int, episodes: int, seed: int) -> RolloutTask:
    label = f"Always {town.action_labels[action]}"
    return collect_rollouts(town, label, lambda world: np.full(world.count, action), episodes_for(town, episodes), seed)


def play_planner(
    planner: Planner, episodes: int, seed: int, lookahead_steps: float, label: str | None = None
) -> RolloutTask:
    """Play the planner, with `lookahead_steps` simulated steps in all. A town that never varies gets one episode."""
    town = planner.town
    episodes = episodes_for(town, episodes) if episodes_vary(town) else 1
    effort = min(_MAX_EFFORT, int(lookahead_steps / (episodes * town.lifespan)))
    label = label or f"The planner for {planner.goal}"
    return collect_rollouts(town, label, planner.with_parameters(planner.parameters, effort).act, episodes, seed)
