"""When the evaluator plays again."""

import pytest

from worldloom.training import random_policy
from worldloom.training.periodic_evaluation import Evaluator
from worldloom.universe import load

MANY_STEPS = 10**9


@pytest.fixture
def clock(monkeypatch):
    """Holds the time in seconds, which moves only when a test moves it."""
    now = [100.0]
    monkeypatch.setattr("worldloom.training.periodic_evaluation.time", type("Time", (), {"monotonic": lambda: now[0]}))
    return now


def evaluate_for_ten_seconds(evaluator, clock):
    game = load("tictactoe")

    def policy():
        clock[0] += 10
        return random_policy(game)

    while evaluator.steps is None:
        evaluator.advance((game, 1.0), lambda readings: (), policy, 2, steps=0)
        clock[0] += 1000 * (evaluator.steps is None)  # a pause between two moves costs the evaluation nothing


def test_by_default_only_steps_count(clock):
    evaluate_for_ten_seconds(evaluator := Evaluator(8, 0), clock)

    assert (evaluator.is_due(1), evaluator.is_due(MANY_STEPS)) == (False, True)


def test_a_timed_one_also_rests_four_times_as_long_as_it_played(clock):
    evaluate_for_ten_seconds(evaluator := Evaluator(8, 0, timed=True), clock)

    clock[0] += 39
    assert not evaluator.is_due(MANY_STEPS)
    clock[0] += 1
    assert (evaluator.is_due(1), evaluator.is_due(MANY_STEPS)) == (False, True)


def test_new_rules_end_its_rest(clock):
    evaluate_for_ten_seconds(evaluator := Evaluator(8, 0, timed=True), clock)
    evaluator.reset()

    assert evaluator.is_due(0)
