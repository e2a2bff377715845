"""Load a trained policy, and evaluate or play it without learning."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from os import PathLike

import numpy as np

from worldloom.agents import Actor, Policy, RandomPolicy
from worldloom.agents.policy import actions_in
from worldloom.agents.state import to_tensors
from worldloom.errors import WorldloomError
from worldloom.migrations import migrate
from worldloom.runs import CheckpointChoice, Run
from worldloom.training.episodes import EpisodeLog, Evaluation
from worldloom.training.errors import reporting_checkpoint_mismatch
from worldloom.universe import Universe
from worldloom.worlds import Scene, World, open_world

MAX_EPISODES = 10_000_000
_MAX_WORLDS = 1024
_MAX_BATCH_VALUES = 2**24
"""The most values in one batch of observations."""


def load_policy(run: str | PathLike[str], checkpoint: CheckpointChoice = "newest") -> Policy:
    """Return the policy of a run's newest checkpoint, its best one, or the one saved at a given step."""
    chosen = (opened := Run.open(run)).checkpoint(checkpoint)
    with reporting_checkpoint_mismatch(chosen):
        state = migrate("policy in a run", chosen.load("policy"), chosen.format, opened.path)
        return Policy.from_state(to_tensors(state))


def random_policy(universe: Universe, seed: int = 0) -> Actor:
    """Return a policy that acts at random in this universe, as a baseline."""
    return RandomPolicy(universe.action_spec, seed)


def evaluate(
    universe: Universe,
    policy: Actor,
    episodes: int = 100,
    seed: int = 0,
    on_progress: Callable[[int], object] | None = None,
    *,
    difficulty: float = 1.0,
) -> Evaluation:
    """Play whole episodes, and return their statistics. `on_progress` is called with how many have finished."""
    reported = 0
    for log in run_episodes(universe, policy, episodes, seed, difficulty):
        if on_progress and log.count > reported:
            on_progress(reported := log.count)
    summary = log.summary()
    assert summary is not None
    return replace(summary, cases=log.case_results())


def run_episodes(
    universe: Universe, policy: Actor, episodes: int, seed: int, difficulty: float = 1.0, max_steps: int | None = None
) -> Iterator[EpisodeLog]:
    """Play episodes in a batch of worlds, and yield their log after each step.

    Every `max_steps` steps, the running episodes count as having lived out their time, or as cut off where there is no
    time limit.

    Each world plays a number of episodes that is fixed beforehand. Taking the first to finish would favour short ones.
    """
    if not 1 <= episodes <= MAX_EPISODES:
        raise WorldloomError(f"episodes must be from 1 to {MAX_EPISODES:,}, not {episodes}")
    count = max(1, min(episodes, _MAX_WORLDS, _MAX_BATCH_VALUES // max(1, universe.observation.size)))
    world = _start_worlds(universe, policy, count, seed, difficulty)
    remaining = episodes // count + (np.arange(count) < episodes % count)
    log = EpisodeLog(count, universe, window=episodes)
    for step in itertools.takewhile(lambda _: log.count < episodes, itertools.count(1)):
        outcome = world.step(actions_in(world, policy))
        ended = outcome.terminated | outcome.truncated
        if max_steps and step % max_steps == 0:
            outcome.endings[~ended], ended[:] = universe.cut_off or 0, True
        log.record(outcome, ended & (remaining > 0))
        if ended.any():
            remaining -= ended
            world.reset(ended)
            policy.reset(ended)
        yield log


def play(universe: Universe, policy: Actor, seed: int = 0, difficulty: float = 1.0) -> Iterator[Scene]:
    """Yield the scenes of one episode, first to last. The policy acts only when the next scene is asked for."""
    world = _start_worlds(universe, policy, 1, seed, difficulty)
    yield world.scene()
    while True:
        outcome = world.step(actions_in(world, policy))
        yield world.scene()
        if outcome.terminated[0] or outcome.truncated[0]:
            return


def _start_worlds(universe: Universe, policy: Actor, count: int, seed: int, difficulty: float) -> World:
    world = open_world(universe, count, seed=seed)
    world.difficulty[:] = difficulty
    policy.reset()
    return world
