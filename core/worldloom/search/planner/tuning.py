"""Tune the planner's heuristic by the cross-entropy method (CEM): play many, and sample again around the best."""

from collections.abc import Generator

import numpy as np

from worldloom.generators import run_to_end
from worldloom.jit.tables import Table
from worldloom.kinds.town.editing.observability import without_observation
from worldloom.kinds.town.universe import Town
from worldloom.search.planner.planner import DEFAULT_EFFORT, MAX_HEURISTICS, Planner, PlannerGoal
from worldloom.worlds import World, open_world

DEFAULT_GENERATIONS = 24
_POPULATION, _ELITE = 48, 8
_STEPS_PER_GENERATION = 1500
"""The steps that each candidate plays in a generation, over as many layouts as that makes."""
_MIN_HORIZON, _MAX_HORIZON = 300, 5000
_MAX_LAYOUTS, _FINAL_LAYOUTS = 6, 4
_MAX_GENERATION_FACTOR = 3
"""A town that is quick to play gets up to this many times the generations, and a slow one fewer."""
_SMOOTHING, _EXTRA_NOISE = 0.3, 0.3


def tune(
    town: Town,
    goal: PlannerGoal = "survival",
    *,
    seed: int = 0,
    difficulty: float = 1.0,
    generations: int = DEFAULT_GENERATIONS,
    effort: int = DEFAULT_EFFORT,
    warm_start: Table | None = None,
) -> Generator[float, None, Planner]:
    """Return a tuned planner, yielding the progress from 0 to 1 every few hundredths of a second.

    `warm_start` is the parameters of a planner for a similar town, and is used if its shape fits. The result depends
    only on the arguments.
    """
    planner = Planner(town, goal, effort=0)
    initial, initial_std = planner.parameter_space.initial, planner.parameter_space.std
    horizon = min(town.lifespan, max(_MIN_HORIZON, int(_MAX_HORIZON / planner.step_cost)))
    layouts = (
        int(np.clip(_STEPS_PER_GENERATION / planner.step_cost / horizon, 1, _MAX_LAYOUTS)) if episodes_vary(town) else 1
    )
    affordable = _POPULATION * _STEPS_PER_GENERATION / (planner.step_cost * horizon * layouts)
    population = int(np.clip(affordable, 3 * _ELITE, _POPULATION))
    generations = int(np.ceil(generations * min(_MAX_GENERATION_FACTOR, affordable / population)))
    world = open_world(
        without_observation(town), layouts, seed=int(np.random.SeedSequence([seed, *b"tuning"]).generate_state(1)[0])
    )
    world.difficulty[:] = difficulty
    rng = np.random.default_rng(seed)
    finalists = (
        [initial]
        if warm_start is None or warm_start.shape != initial.shape
        else [initial, planner.parameter_space.adapt(warm_start)]
    )
    mean, std, carried_over = finalists[-1], initial_std, np.array(finalists)
    for generation in range(generations):
        samples = mean + std * rng.standard_normal((population - len(carried_over), len(mean)))
        parameters = np.vstack([carried_over, samples])
        scores = yield from _mean_scores(planner, parameters, world, horizon, 1, generation / (generations + 2))
        elite = parameters[np.argsort(-scores, kind="stable")[:_ELITE]]
        mean = _SMOOTHING * mean + (1 - _SMOOTHING) * elite.mean(axis=0)
        std = _SMOOTHING * std + (1 - _SMOOTHING) * np.hypot(elite.std(axis=0), _EXTRA_NOISE * initial_std)
        carried_over = np.vstack([mean, elite[:2]])
        finalists = [*finalists[:2], *finalists[2:][-10:], mean, elite[0]]
    rounds, progress = _FINAL_LAYOUTS if episodes_vary(town) else 1, generations / (generations + 2)
    scores = yield from _mean_scores(planner, np.array(finalists), world, horizon, rounds, progress)
    best = yield from _prune_preferences(planner, finalists[scores.argmax()], world, horizon, (1 + progress) / 2)
    return planner.with_parameters(best, effort)


def tuned(town: Town, goal: PlannerGoal = "survival", *, seed: int = 0, effort: int = DEFAULT_EFFORT) -> Planner:
    """Return a planner that is tuned for a town and a goal. This is `tune`, run to its end."""
    return run_to_end(tune(town, goal, seed=seed, effort=effort))


def episodes_vary(town: Town) -> bool:
    """Whether one episode can differ from the next."""
    rules = town.rules
    has_one_start = len(rules.starts) == 1 or not len(rules.axes)
    is_laid_out = rules.places["fixed"].all() or not len(rules.axes)
    return not (has_one_start and is_laid_out and np.isin(rules.affordances["success"], (0, 1)).all())


def _mean_scores(
    planner: Planner, parameters: Table, world: World, horizon: int, rounds: int, progress: float
) -> Generator[float, None, Table]:
    """Return each parameter vector's mean score. All play the same fresh layouts."""
    scores = np.zeros(len(parameters))
    for _ in range(rounds):
        world.reset()
        for index in range(world.count):
            scores += planner.evaluate_parameters(parameters, world, index, horizon)
            yield progress
    return scores / (rounds * world.count)


def _prune_preferences(
    planner: Planner, parameters: Table, world: World, horizon: int, progress: float
) -> Generator[float, None, Table]:
    """Zero the positive preferences that do not raise the score, so that the planner does nothing needless."""
    preferences = np.arange(len(parameters))[planner.parameter_space.preferences]
    positive = preferences[parameters[preferences] > 0][: MAX_HEURISTICS - 1]
    variants = np.tile(parameters, (1 + len(positive), 1))
    variants[1 + np.arange(len(positive)), positive] = 0
    scores = yield from _mean_scores(planner, variants, world, horizon, 2, progress)
    threshold = scores[0] - 0.002 * abs(scores[0])
    pruned = parameters.copy()
    pruned[positive[scores[1:] >= threshold]] = 0
    comparison = yield from _mean_scores(planner, np.array([parameters, pruned]), world, horizon, 2, progress)
    return pruned if comparison[1] >= comparison[0] - 0.005 * abs(comparison[0]) else parameters
