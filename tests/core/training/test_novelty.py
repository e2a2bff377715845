import math

import numpy as np
import pytest
import torch
from torch import tensor

import worldloom
from worldloom.agents.intrinsic import ExplorationBonus
from worldloom.agents.intrinsic.base import ErrorNormaliser
from worldloom.agents.intrinsic.icm import icm_loss
from worldloom.agents.networks.action_heads import build_action_head
from worldloom.agents.ppo.config import PPOSettings
from worldloom.training import Trainer, load_policy
from worldloom.universe import load
from worldloom.universe.schema.intrinsic import Icm
from worldloom.universe.spaces import ActionSpec
from worldloom.worlds import open_world

CPU = torch.device("cpu")
STRATEGIES = ["rnd", "adaptive_rnd", "icm", "count_based"]
ALIVE = torch.zeros(2, dtype=torch.bool)


@pytest.fixture
def curious(write_pack):
    def build(strategy, exploration=None, modifiers=None, **intrinsic):
        reward = {"intrinsic": {"strategy": strategy, "base_weight": 1} | intrinsic, "modifiers": modifiers}
        training = {"population": {"num_agents": 2}, "training": {"batch_size": 2}, "exploration": exploration}
        return load(write_pack(drive_as_code={"drive_as_code": reward}, training=training))

    return build


def reward_for(universe):
    return ExplorationBonus(universe, PPOSettings.for_pack(universe), seed=0, device=CPU)


def state_at(universe, start):
    world = open_world(universe, 2)
    world.reset(options={"start": start})
    return torch.from_numpy(world.observations.copy())


def pay(novelty, reached, factors=None, dead=ALIVE):
    novelty.model.before_step(reached)
    return novelty(torch.zeros(2, dtype=torch.int64), reached, factors, dead)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_state_seen_often_pays_less_than_a_new_one(curious, strategy):
    universe = curious(strategy, rnd_config={"learning_rate": 1e-3})
    novelty, home, away = reward_for(universe), state_at(universe, [0, 0]), state_at(universe, [2, 2])

    *_, familiar = [pay(novelty, home) for _ in range(200)]

    assert pay(novelty, away)[0] > 5 * familiar[0] >= 0


def test_counts_pay_the_inverse_root_of_visits_times_every_weight_and_nothing_to_the_dead(curious):
    modifiers = {"calm": {"bar": "energy", "ranges": [{"min": 0, "max": 1, "multiplier": 3}]}}
    exploration = {"initial_intrinsic_weight": 4}
    universe = curious("count_based", exploration, modifiers, base_weight=0.5, apply_modifiers=["calm"])
    novelty, home = reward_for(universe), state_at(universe, [0, 0])
    factors = torch.from_numpy(open_world(universe, 2).step(np.zeros(2, int)).factors)
    pay(novelty, home, factors)

    reward = pay(novelty, home, factors, dead=tensor([False, True]))

    assert reward.tolist() == [3, 0]  # four visits: 1/2 × 0.5 × 4 × 3


def test_errors_are_divided_by_the_deviation_of_all_errors_so_far():
    spread = ErrorNormaliser(CPU)
    spread(tensor([1.0, 3.0]))

    assert spread(tensor([5.0, 7.0])).tolist() == pytest.approx([5 / 5**0.5, 7 / 5**0.5], rel=1e-3)  # variance 5


def test_the_curiosity_loss_weighs_the_forward_error_and_the_guess_at_the_action():
    config, errors = Icm(forward_loss_weight=0.25, inverse_loss_weight=2), tensor([4.0])

    def head(names="ab", **fields):
        return build_action_head(ActionSpec.of(tuple(names), **fields))

    choices = head("abcde", choices={"first": 2, "second": 3})
    both = icm_loss(errors, tensor([[1.0, 3, 1, 2, 5]]).log(), choices.encode(tensor([[0, 1]])), config, choices)
    discrete = icm_loss(errors, tensor([[0.0, math.log(3)]]), tensor([[1.0, 0.0]]), config, head())
    continuous = icm_loss(errors, tensor([[0.0, 3.0]]), tensor([[1.0, 0.0]]), config, head(bounds=([0, 0], [1, 1])))

    assert discrete.item() == pytest.approx(1 + 2 * math.log(4))  # the action taken was given a chance of 1/4
    assert both.item() == pytest.approx(1 + 2 * math.log(4 * 4))  # 1/4 for one choice, and 2/8 for the other
    assert continuous.item() == 1 + 2 * (1 + 9) / 2


@pytest.mark.parametrize(
    ("strategy", "lengths", "weight"),
    [
        ("adaptive_rnd", [300] * 11, 0.25),  # the tenth and the eleventh episode each halve it
        ("adaptive_rnd", [300] * 20, 0.1),
        ("adaptive_rnd", [200] * 11, 1),  # steady, but not above 0.4 of 500
        ("adaptive_rnd", [300, 400] * 6, 1),
        ("rnd", [300] * 11, 1),
    ],
)
def test_the_adaptive_weight_fades_only_while_survival_is_good_and_steady(curious, strategy, lengths, weight):
    novelty = reward_for(curious(strategy, adaptive_config={"decay_rate": 0.5, "min_weight": 0.1}))

    for length in lengths:
        novelty.record_episodes(np.array([length]))

    assert novelty.weight == weight


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_novelty_reaches_the_learner_is_logged_and_resumes_exactly(tmp_path, curious, strategy):
    def weights(run):
        return load_policy(run).network.state_dict()

    plain = worldloom.train(curious("none").source.folder, tmp_path / "plain", steps=260)
    folder = curious(strategy).source.folder
    whole = worldloom.train(folder, tmp_path / "whole", steps=260)
    with Trainer.resume(worldloom.train(folder, tmp_path / "split", steps=130)) as split:
        while split.progress.steps < 260:
            next(split)

    torch.testing.assert_close(weights(split.run), weights(whole), rtol=0, atol=0)
    assert any(not torch.equal(tensor, weights(plain)[name]) for name, tensor in weights(whole).items())
    assert whole.read_metrics()[0]["reward/novelty"][1][0] > 0


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_what_is_familiar_stays_so_through_an_edit(curious, strategy):
    before = reward_for(universe := curious(strategy, rnd_config={"learning_rate": 1e-3}))
    home = state_at(universe, [0, 0])
    for _ in range(50):
        pay(before, home)

    after = reward_for(curious(strategy, base_weight=0.5, icm_config={"learning_rate": 0.1}))
    after.copy_from(before)

    assert pay(after, home)[0].item() == pytest.approx(pay(before, home)[0].item() / 2)
