import numpy as np
import pytest

import worldloom
from worldloom import WorldloomError
from worldloom.training import evaluate, evaluation, play, random_policy
from worldloom.universe import load

BED_ANYWHERE = {"substrate": {"type": "aspatial"}, "training": {"curriculum": {"max_steps_per_episode": 100}}}


class Scripted:
    """Repeats one named action in each world."""

    def __init__(self, universe, *names):
        self.actions = np.array([universe.action_names.index(name) for name in names])

    def reset(self, which=None):
        pass

    def act(self, observations, action_masks=None):
        return self.actions


def test_short_lives_count_no_more_than_long_ones(write_pack, monkeypatch):
    monkeypatch.setattr(evaluation, "_MAX_WORLDS", 2)
    universe = load(write_pack(**BED_ANYWHERE))

    result = evaluate(universe, Scripted(universe, "WAIT", "INTERACT"), episodes=5)

    # The first world owes three episodes and starves in 16 steps; the second owes two and lives all 100.
    assert (result.episodes, result.mean_length) == (5, (3 * 16 + 2 * 100) / 5)
    assert (result.success_rate, result.endings) == (0.4, (0.4, 0.6))


def test_play_shows_one_whole_episode_and_agrees_with_evaluate(write_pack):
    universe = load(write_pack())
    scenes = list(play(universe, random_policy(universe, 1), seed=2))
    result = evaluate(universe, random_policy(universe, 1), episodes=1, seed=2)

    assert [scene.step for scene in scenes] == list(range(int(result.mean_length) + 1))
    assert [scene for scene in scenes if scene.ending] == scenes[-1:]
    assert sum(scene.reward for scene in scenes) == pytest.approx(result.mean_return)


@pytest.fixture
def run(tmp_path, write_pack):
    return worldloom.train(write_pack(), tmp_path / "run", algo="dqn", steps=1000)


def test_a_policy_loads_without_the_training_state_and_obeys_masks(run):
    (run.checkpoint().path / "training.safetensors").unlink()
    universe = run.universe()
    actions = len(universe.action_names)
    observations = np.zeros((actions, universe.observation.size))
    policy = worldloom.load_policy(run.path)

    for actor in (policy, random_policy(universe)):
        assert actor.act(observations, np.eye(actions)).tolist() == list(range(actions))
    assert policy.act(observations, np.zeros((actions, actions))).tolist() == policy.act(observations).tolist()


def test_inputs_of_the_wrong_shape_are_explained(run):
    policy, size = worldloom.load_policy(run), run.universe().observation.size
    with pytest.raises(WorldloomError, match=rf"shape \(n, {size}\), not \(2, 3\)"):
        policy.act(np.zeros((2, 3)))
    with pytest.raises(WorldloomError, match="action masks must have the shape"):
        policy.act(np.zeros((2, size)), np.ones((2, 1)))
