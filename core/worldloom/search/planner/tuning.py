"""Tune the planner's heuristic by the cross-entropy method (CEM): play many, and sample again around the best."""

from collections.abc import Generator

import numpy as np

from worldloom.search.planner.planner import EFFORT, MOST_ROUTINES, Goal, Planner
from worldloom.universe.town.exposing import blinded
from worldloom.universe.town.rules import Table
from worldloom.universe.town.town import Town
from worldloom.worlds import World, open_world

GENERATIONS = 24
_POPULATION, _ELITE = 48, 8
_STEPS_A_GENERATION = 1500
"""The steps that each candidate plays in a generation, over as many layouts as that makes."""
_SHORTEST_TRIAL, _LONGEST_TRIAL = 300, 5000
_MOST_LAYOUTS, _FINAL_LAYOUTS = 6, 4
_MOST_EXTRA = 3
"""A town that is quick to play gets up to this many times the generations, and a slow one fewer."""
_INERTIA, _NOISE = 0.3, 0.3


def tune(
    town: Town,
    goal: Goal = "survival",
    *,
    seed: int = 0,
    difficulty: float = 1.0,
    generations: int = GENERATIONS,
    effort: int = EFFORT,
    start: Table | None = None,
) -> Generator[float, None, Planner]:
    """Return a tuned planner, yielding the progress from 0 to 1 every few hundredths of a second.

    `warm_start` is the parameters of a planner for a similar town, and is used if its shape fits. The result depends
    only on the arguments.
    """
    trial = Planner(town, goal, effort=0)
    guess, spread = trial.temperament.guess, trial.temperament.spread
    horizon = min(town.lifespan, max(_SHORTEST_TRIAL, int(_LONGEST_TRIAL / trial.cost)))
    layouts = int(np.clip(_STEPS_A_GENERATION / trial.cost / horizon, 1, _MOST_LAYOUTS)) if varies(town) else 1
    affordable = _POPULATION * _STEPS_A_GENERATION / (trial.cost * horizon * layouts)
    population = int(np.clip(affordable, 3 * _ELITE, _POPULATION))
    generations = int(np.ceil(generations * min(_MOST_EXTRA, affordable / population)))
    world = open_world(
        blinded(town), layouts, seed=int(np.random.SeedSequence([seed, *b"tuning"]).generate_state(1)[0])
    )
    world.difficulty[:] = difficulty
    random = np.random.default_rng(seed)
    finalists = [guess] if start is None or start.shape != guess.shape else [guess, trial.temperament.adapted(start)]
    mean, deviation, leaders = finalists[-1], spread, np.array(finalists)
    for generation in range(generations):
        drawn = mean + deviation * random.standard_normal((population - len(leaders), len(mean)))
        genes = np.vstack([leaders, drawn])
        scores = yield from _play(trial, genes, world, horizon, 1, generation / (generations + 2))
        elite = genes[np.argsort(-scores, kind="stable")[:_ELITE]]
        mean = _INERTIA * mean + (1 - _INERTIA) * elite.mean(axis=0)
        deviation = _INERTIA * deviation + (1 - _INERTIA) * np.hypot(elite.std(axis=0), _NOISE * spread)
        leaders = np.vstack([mean, elite[:2]])
        finalists = [*finalists[:2], *finalists[2:][-10:], mean, elite[0]]
    rounds, done = _FINAL_LAYOUTS if varies(town) else 1, generations / (generations + 2)
    scores = yield from _play(trial, np.array(finalists), world, horizon, rounds, done)
    best = yield from _without_whims(trial, finalists[scores.argmax()], world, horizon, (1 + done) / 2)
    return trial.with_routine(best, effort)


def tuned(town: Town, goal: Goal = "survival", *, seed: int = 0, effort: int = EFFORT) -> Planner:
    """Return a planner that is tuned for a town and a goal. This is `tune`, run to its end."""
    tuning = tune(town, goal, seed=seed, effort=effort)
    try:
        while True:
            next(tuning)
    except StopIteration as end:
        return end.value


def varies(town: Town) -> bool:
    """Whether one episode can differ from the next."""
    rules = town.rules
    has_one_start = len(rules.starts) == 1 or not len(rules.axes)
    is_laid_out = rules.places["fixed"].all() or not len(rules.axes)
    return not (has_one_start and is_laid_out and np.isin(rules.affordances["success"], (0, 1)).all())


def _play(
    trial: Planner, genes: Table, world: World, horizon: int, rounds: int, done: float
) -> Generator[float, None, Table]:
    """Return each parameter vector's mean score. All play the same fresh layouts."""
    scores = np.zeros(len(genes))
    for _ in range(rounds):
        world.reset()
        for index in range(world.count):
            scores += trial.try_routines(genes, world, index, horizon)
            yield done
    return scores / (rounds * world.count)


def _without_whims(
    trial: Planner, genes: Table, world: World, horizon: int, done: float
) -> Generator[float, None, Table]:
    """Zero the positive preferences that do not raise the score, so that the planner does nothing needless."""
    tastes = np.arange(len(genes))[trial.temperament.tastes]
    liked = tastes[genes[tastes] > 0][: MOST_ROUTINES - 1]
    variants = np.tile(genes, (1 + len(liked), 1))
    variants[1 + np.arange(len(liked)), liked] = 0
    scores = yield from _play(trial, variants, world, horizon, 2, done)
    enough = scores[0] - 0.002 * abs(scores[0])
    plain = genes.copy()
    plain[liked[scores[1:] >= enough]] = 0
    both = yield from _play(trial, np.array([genes, plain]), world, horizon, 2, done)
    return plain if both[1] >= both[0] - 0.005 * abs(both[0]) else genes
