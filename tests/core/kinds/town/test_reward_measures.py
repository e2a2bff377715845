import numpy as np
import pytest

from towns import BUNDLED_TOWNS
from worldloom.analysis import reward_preview
from worldloom.analysis.reward_preview import sample_episode
from worldloom.errors import WorldloomError
from worldloom.kinds.town.analysis.reward_preview import reward_curve
from worldloom.universe import load


class Waiter:
    def __init__(self, universe):
        self.action = universe.action_names.index("WAIT")

    def act(self, observations, action_masks=None):
        return np.array([self.action])

    def reset(self, which=None):
        pass


@pytest.fixture
def town(write_pack):
    """Energy falls by 1/16 a step and kills; low food would drain it too."""
    bars = {
        "bars": [{"name": "energy", "base_depletion": 0.0625}, {"name": "food", "initial": 0.75}],
        "terminal_conditions": [{"meter": "energy"}],
    }
    reward = {
        "extrinsic": {"type": "multiplicative", "bars": ["energy", "food"]},
        "shaping": [{"type": "efficiency_bonus", "bar": "energy", "threshold": 0.5, "weight": -0.25}],
    }
    cascades = {"cascades": [{"source": "food", "target": "energy", "threshold": 0.7, "strength": 0.3}]}
    return load(write_pack(bars=bars, cascades=cascades, drive_as_code={"drive_as_code": reward}))


def at(response, value):
    return int(np.argmin(abs(response.values - value)))


def test_the_reward_is_measured_with_the_meter_exactly_at_each_value(town):
    response = reward_curve(town, "energy", other_meters=0.5)

    assert response.terms[at(response, 0.5)].tolist() == [0.25, -0.25, 0]  # 0.5 × 0.5, and the threshold is met
    assert response.terms[at(response, 0.5) - 1, 1] == 0
    assert response.total[-1] == 1 * 0.5 - 0.25
    assert response.terminated.nonzero()[0].tolist() == [0]


def test_other_meters_stand_as_an_episode_begins(town):
    assert reward_curve(town, "energy").terms[-1, 0] == 0.75


def test_an_unknown_meter_is_refused(town):
    with pytest.raises(WorldloomError, match='no meter "mood"'):
        reward_curve(town, "mood")


def test_a_penalty_has_a_share_of_its_own(town):
    sample = sample_episode(town, Waiter(town))

    paid, charged = 0.75 * sum(range(16)) / 16, 8 * 0.25  # Energy is at least 0.5 after each of 8 steps.
    assert (len(sample.terms), sample.ending) == (16, "energy ran out")
    assert sample.totals.tolist() == [paid, -charged, 0]
    assert sample.term_fractions == pytest.approx([paid / (paid + charged), charged / (paid + charged), 0])


def test_a_long_life_is_cut_short(town, monkeypatch):
    monkeypatch.setattr(reward_preview, "MAX_STEPS", 5)

    sample = sample_episode(town, Waiter(town))

    assert (len(sample.terms), sample.ending) == (5, None)


@pytest.mark.parametrize("name", BUNDLED_TOWNS)
def test_the_terms_add_up_to_the_total_in_every_bundled_town(name):
    town = load(name)

    response = reward_curve(town, town.meters[-1].name)

    assert response.terms.sum(axis=1) == pytest.approx(response.total, abs=1e-5)
