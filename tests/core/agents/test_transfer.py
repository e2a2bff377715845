from dataclasses import replace

import numpy as np
import pytest
import torch

from worldloom import WorldloomError
from worldloom.agents.dqn.config import DQNSettings
from worldloom.agents.transfer import adapt_policy, copy_weights
from worldloom.universe import load


@pytest.fixture
def towns(write_pack):
    """The second has the first's inputs and actions in another order, and another meter, affordance and action."""

    def town(name, meters, places, actions, fields):
        pack = write_pack(
            name,
            bars={"bars": [{"name": meter, "base_depletion": 0} for meter in meters]},
            affordances={"affordances": [{"name": place} for place in places]},
            global_actions={"custom_actions": [{"name": action} for action in actions]},
            training={"environment": {"vision_range": 1}},
            variables_reference={"exposed_observations": fields},
        )
        return load(pack)

    return (
        town("old", ["energy", "mood"], ["Bed"], ["REST", "SING"], ["meters", "position", "local_view"]),
        town(
            "new",
            ["mood", "water", "energy"],
            ["Well", "Bed"],
            ["SING", "JUMP", "REST"],
            ["local_view", "lifetime_progress", "position", "meters"],
        ),
    )


def sights(universe, names):
    """Random observations, and the same for a universe that has only some of their inputs."""
    observations = np.random.default_rng(0).normal(size=(200, universe.observation.size))
    return observations, observations[:, [universe.observation.names.index(name) for name in names]]


def named(universe, actions):
    return [universe.action_names[action] for action in actions]


def seasoned(learner):
    """Its policy, with statistics that differ from one input to the next."""
    rows = torch.randn(4, learner.network.spec.num_inputs, generator=torch.Generator().manual_seed(0))
    learner.network.normaliser.update(rows)
    return learner.policy()


def test_an_adapted_policy_makes_the_same_choices_by_name(towns, build, architecture):
    old, new = towns
    policy = seasoned(build(old, "ppo", network=architecture))
    in_new, in_old = sights(new, old.observation.names)

    adapted, notes = adapt_policy(policy, new)

    assert named(new, adapted.act(in_new)) == named(old, policy.act(in_old))
    assert named(new, adapted.act(in_new[:1], [[name == "JUMP" for name in new.action_names]])) == ["JUMP"]
    assert ["local_view[Well" in notes[0], "and 5 more" in notes[0], "JUMP" in notes[1], len(notes)] == [1, 1, 1, 2]


def test_a_missing_input_reads_as_its_mean_and_a_missing_action_is_never_taken(towns, build):
    old, new = towns
    policy = seasoned(build(new, "dqn"))
    in_new, in_old = sights(new, old.observation.names)
    missing = [name not in old.observation.names for name in new.observation.names]
    in_new[:, missing] = policy.network.normaliser.mean[missing]

    adapted, notes = adapt_policy(policy, old)

    allowed = [[name != "JUMP" for name in new.action_names]] * len(in_new)
    assert named(old, adapted.act(in_old)) == named(new, policy.act(in_new, allowed))
    assert notes[1] == "Actions that this universe lacks: JUMP."


@pytest.mark.parametrize(("source_algo", "target_algo"), [("ppo", "ppo"), ("ppo", "dqn"), ("dqn", "ppo")])
def test_copied_weights_make_the_same_choices_by_name(towns, build, architecture, source_algo, target_algo):
    old, new = towns
    policy = seasoned(build(old, source_algo, network=architecture))
    learner = build(new, target_algo, seed=1, network=architecture)
    in_new, in_old = sights(new, old.observation.names)

    notes = copy_weights(policy, learner)

    allowed = [[name != "JUMP" for name in new.action_names]] * len(in_new)
    assert named(new, learner.policy().act(in_new, allowed)) == named(old, policy.act(in_old))
    assert "New actions, which begin untrained: JUMP." in notes
    assert any("another learner" in note for note in notes) == (source_algo != target_algo)


def test_a_learned_model_takes_the_same_step_for_an_action_of_the_same_name(towns, build):
    old, new = towns
    source, learner = build(old, "muzero"), build(new, "muzero", seed=1)

    copy_weights(source.policy(), learner)

    latent = torch.ones(1, source.network.latent_size)
    before, after = (
        network.dynamics.step(latent, torch.tensor([[float(name == "SING") for name in network.spec.action_names]]))
        for network in (source.network, learner.network)
    )
    torch.testing.assert_close(after, before)


def test_within_one_universe_everything_matches_and_the_target_network_follows(universe, build, architecture):
    policy = seasoned(build(universe, "dqn", network=architecture))
    settings = DQNSettings().with_network_of(policy)
    learner = build(universe, "dqn", seed=1, **dict(settings))

    assert copy_weights(policy, learner) == adapt_policy(policy, universe)[1] == []
    assert settings.batch_size * settings.steps_per_sample == DQNSettings().batch_size
    for weights in (learner.network.state_dict(), learner.state()["target_network"]):
        torch.testing.assert_close(weights, policy.network.state_dict())


def test_layers_of_another_size_are_named(universe, build):
    learner = build(universe, "ppo", network={"feedforward": {"hidden_layers": [64, 32]}})
    [note] = copy_weights(build(universe, "ppo").policy(), learner)
    assert note.endswith(": layers.1.linear, head.")


def test_continuous_actions_are_matched_by_name_and_held_within_the_new_bounds(continuous, build):
    bounds = np.array([-1, 0], np.float32), np.array([1, 3], np.float32)
    other = replace(continuous, action_names=("lean", "push"), action_bounds=bounds)
    adapted, _ = adapt_policy(build(continuous, "ppo").policy(), other)
    assert adapted.act(np.zeros((1, other.observation.size))).tolist() == [[0, 3]]


def test_a_policy_that_could_not_act_at_all_is_refused(universe, continuous, build):
    policy = build(universe, "ppo").policy()
    with pytest.raises(WorldloomError, match="discrete actions"):
        copy_weights(policy, build(continuous, "ppo"))
    with pytest.raises(WorldloomError, match="none of the policy's actions"):
        adapt_policy(policy, replace(universe, action_names=("left", "right")))
