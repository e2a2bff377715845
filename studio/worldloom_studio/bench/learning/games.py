"""Benchmarks of how well AlphaZero and the MuZero family play the bundled games after a set training time."""

import numpy as np

from worldloom.agents import Policy
from worldloom.learners import learner_title
from worldloom.training import evaluate, random_policy
from worldloom.universe import Universe, load
from worldloom.worlds import World, open_world
from worldloom_studio.bench.scratch_runs import SEEDS, scratch_trainer, train_for
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements

_GAMES = 400


def tictactoe(_pack: str) -> Measurements:
    return _against_perfect_play("alphazero", minutes=2)


def tictactoe_models(_pack: str) -> Measurements:
    for algo in ("muzero", "gumbel-muzero"):
        yield from _against_perfect_play(algo, minutes=10)


def connect4(_pack: str) -> Measurements:
    game = load("connect4", ["board.opponent=mcts", "board.opponent_simulations=200"])
    result = evaluate(game, _trained_policy(game, "alphazero", SEEDS[0], minutes=30), _GAMES)
    yield Measurement("won", 100 * result.success_rate, f"% of {_GAMES} games, from both seats", at_least=90)


def tiles(_pack: str) -> Measurements:
    game = load("2048")
    random_score = evaluate(game, random_policy(game), 10 * _GAMES).mean_return
    yield Measurement("random play", random_score, "points")
    score = evaluate(game, _trained_policy(game, "stochastic-muzero", SEEDS[0], minutes=30), _GAMES).mean_return
    yield Measurement("Stochastic MuZero", score, "points")
    yield Measurement("ratio", score / random_score, "×", at_least=3)


def count_lost_lines(game: Universe, policy: Policy) -> int:
    """Try every move against the policy, at every turn and from both seats, and count those that beat it.

    This covers all of perfect play, and also the mistakes that might lead the policy astray.
    """
    lost = 0
    for seat in (0, 1):
        positions = np.zeros((1, game.lifespan), np.int8)
        for turn in range(game.lifespan):
            world = _world_at(game, positions)
            if turn % 2 == seat:
                outcome = world.step(policy.act_in(world))
            else:
                rows, moves = world.action_masks.nonzero()
                outcome = (world := _world_at(game, positions[rows])).step(moves)
                lost += int(np.count_nonzero(outcome.rewards > 0))
            if not len(positions := np.unique(world.get_state()["cells"][~outcome.terminated], axis=0)):
                break
    return lost


def _against_perfect_play(algo: str, minutes: float) -> Measurements:
    game = load("tictactoe")
    for seed in SEEDS:
        policy, name = _trained_policy(game, algo, seed, minutes), f"{learner_title(algo)}, seed {seed}"
        result = evaluate(game.against("perfect"), policy, _GAMES, seed)
        yield Measurement(
            name, round(-result.mean_return * _GAMES), f"lost of {_GAMES} against perfect play", at_most=0
        )
        yield Measurement(name, count_lost_lines(game, policy), "ways to beat it, with every move tried")


def _trained_policy(game: Universe, algo: str, seed: int, minutes: float) -> Policy:
    with scratch_trainer(game, algo, seed) as trainer:
        train_for(trainer, 60 * minutes)
        return trainer.policy()


def _world_at(game: Universe, positions: np.ndarray) -> World:
    world = open_world(game.against(None), len(positions))
    world.set_state(world.get_state() | {"cells": positions})
    return world
