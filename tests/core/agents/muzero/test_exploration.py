import numpy as np
import pytest

from worldloom.agents.muzero.config import MuZeroSettings
from worldloom.agents.muzero.exploration import normalised_entropy, sample_slots, temperature_at
from worldloom.search.mcts import SearchOutput

TREES = 6000
ALLOWED = np.tile([True, True, True, False], (TREES, 1))


@pytest.mark.parametrize(
    ("temperature", "whims", "expected"),
    [
        (1, 0, [0.75, 0.25, 0, 0]),
        (0.5, 0, [0.9, 0.1, 0, 0]),  # 9 to 1
        (0, 0, [0, 1, 0, 0]),
        (0, 0.3, [0.1, 0.8, 0.1, 0]),
    ],
)
def test_moves_follow_the_tempered_visits_or_the_searchs_choice_and_whims_are_legal(temperature, whims, expected):
    verdict = SearchOutput(np.ones(TREES, np.int64), np.tile(np.float32([0.75, 0.25, 0, 0]), (TREES, 1)))
    moves = sample_slots(verdict, ALLOWED, np.full(TREES, temperature), np.full(TREES, whims), np.random.default_rng(0))
    assert np.bincount(moves, minlength=4) / TREES == pytest.approx(expected, abs=0.02)
    assert 3 not in moves


def test_the_temperature_halves_after_half_and_three_quarters_of_the_cooling():
    settings = MuZeroSettings(temperature=1, cooling_updates=100)
    assert [temperature_at(updates, settings) for updates in (49, 50, 74, 75, 900)] == [1, 0.5, 0.5, 0.25, 0.25]


def test_uncertainty_is_the_entropy_over_that_of_the_allowed_moves():
    assert normalised_entropy(np.float32([[0.5, 0.5, 0, 0]]), ALLOWED[:1]) == pytest.approx(np.log(2) / np.log(3))
