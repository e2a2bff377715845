"""Elo ratings of a board game's checkpoints, from a tournament among them. Random play is rated 0."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from worldloom.agents import Actor
from worldloom.agents.policy import actions_in
from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom.training import load_policy, random_policy
from worldloom.universe import Universe
from worldloom.worlds import open_world

__all__ = ["EloRatings", "fit_ratings", "tournament"]

DEFAULT_GAMES = 16
_MAX_SIMULATIONS = 16
"""A tournament has a thousand games, and deep searches would only hide how the networks differ."""
_NEIGHBOURS = 3
"""Each checkpoint plays this many neighbours on either side. A game between distant ones tells little."""
_RANDOM_OPENING_MOVES = 2
"""Games open with random moves, since two deterministic players would play the same game every time."""
_PRIOR_DRAWS = 1.0
"""Virtual draws between each pair that met, so that winning every game gives a finite rating."""
_ELO_SCALE = 400 / math.log(10)


@dataclass(frozen=True)
class EloRatings:
    elo: dict[int, float]
    """Each checkpoint's rating, by its step count. Checkpoints that have not played yet are missing."""
    games: int
    progress: float
    """The fraction of the tournament that has been played."""


def tournament(run: Run, games: int = DEFAULT_GAMES, seed: int = 0) -> Generator[EloRatings, None, None]:
    """Yield the ratings so far, often. Each pair plays `games` openings from both seats, under the newest rules."""
    universe = run.universe()
    if universe.players != 2:
        raise WorldloomError(f"Elo rates players of a board game, and {run.name} is of {universe.source.kind.noun}")
    players: dict[int | None, Actor] = {None: random_policy(universe, seed)}
    for checkpoint in run.checkpoints():
        try:
            players[checkpoint.steps] = policy = load_policy(run, checkpoint.steps)
            policy.simulations = min(policy.simulations, _MAX_SIMULATIONS)
        except WorldloomError:
            continue  # A run that is training thins its checkpoints out meanwhile.
    names, actors = list(players), list(players.values())
    pairs = [pair for pair in combinations(range(len(actors)), 2) if pair[1] - pair[0] <= _NEIGHBOURS]
    points, ratings = np.zeros((len(actors), len(actors))), EloRatings({}, 0, 0.0)
    for number, (one, other) in enumerate(sorted(pairs, key=max), 1):
        for first, second in ((one, other), (other, one)):
            match = _play_match(universe.against(None), actors[first], actors[second], games, seed + number)
            for won in match:  # noqa: B007
                yield ratings
            points[first, second], points[second, first] = (
                points[first, second] + won,
                points[second, first] + games - won,
            )
        fitted = fit_ratings(points[: other + 1, : other + 1]).tolist()
        elo = {steps: rating for steps, rating in zip(names, fitted, strict=False) if steps is not None}
        yield (ratings := EloRatings(elo, 2 * games * number, number / len(pairs)))


def fit_ratings(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return maximum-likelihood Bradley-Terry ratings, given the points [i, j] that i took from j. The first is 0."""
    points = points + _PRIOR_DRAWS / 2 * (points + points.T > 0)
    games, strengths = points + points.T, np.zeros(len(points))
    for _ in range(100):
        win_probabilities = 1 / (1 + np.exp(strengths - strengths[:, None]))
        variances = games * win_probabilities * (1 - win_probabilities)
        hessian = np.diag(variances.sum(1)) - variances
        step = np.linalg.solve(hessian[1:, 1:], (points - games * win_probabilities).sum(1)[1:])
        strengths[1:] += step / max(1, np.abs(step).max())
    return _ELO_SCALE * strengths


def _play_match(game: Universe, first: Actor, second: Actor, games: int, seed: int) -> Generator[float, None, None]:
    """Yield the first player's total points after each move. An unfinished game counts as a draw."""
    world, random_actor = open_world(game, games), random_policy(game, seed)
    results, is_running = np.zeros(games), np.ones(games, bool)
    for move in range(game.lifespan):
        outcome = world.step(
            actions_in(world, random_actor if move < _RANDOM_OPENING_MOVES else (first, second)[move % 2])
        )
        results += outcome.rewards * (-1) ** move
        is_running &= ~outcome.terminated
        yield float((results + 1).sum() / 2)
        if not is_running.any():
            return
