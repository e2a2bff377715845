import numpy as np
import pytest

from worldloom.training import Trainer
from worldloom.universe import load
from worldloom_studio.models.train.live_preview import measure_random_baseline
from worldloom_studio.models.train.playback import LivePlayback


class Always:
    def __init__(self, universe, action):
        self.index = universe.action_names.index(action)

    def act(self, observations, action_masks=None):
        return np.full(len(observations), self.index)

    def reset(self, which=None):
        pass


@pytest.fixture
def playback(write_pack):
    """Of an agent that waits, and so runs out of energy at step 16."""
    universe = load(write_pack())
    return LivePlayback(universe, Always(universe, "WAIT"), speed=4)


def test_the_picture_moves_between_steps_at_the_chosen_speed(playback):
    playback.advance(0.5625)  # 2.25 steps

    assert (playback.previous.step, playback.scene.step, playback.blend) == (2, 3, 0.25)
    assert len(playback.trail(2)) == 2


def test_a_paused_agent_rests_on_a_whole_step(playback):
    playback.advance(0.5625)
    playback.toggle()
    playback.advance(10)

    assert (playback.step, playback.blend) == (3, 1)


def test_seeking_stays_within_what_has_been_played_and_replays_it(playback):
    playback.advance(2)
    eighth = playback.scene

    playback.seek(100)
    assert playback.step == 8
    playback.seek(-5)
    assert (playback.step, playback.previous) == (0, None)
    playback.advance(2)
    assert playback.scene is eighth


def test_an_ending_is_held_in_view_and_then_another_episode_begins(playback):
    playback.advance(5)
    assert (playback.step, playback.scene.died, playback.blend) == (16, True, 1)

    playback.advance(1)

    assert (playback.step, playback.seed) == (0, 1)


def test_a_new_actor_takes_over_within_the_episode(playback):
    playback.step_once()
    playback.actor = Always(playback.universe, "INTERACT")
    playback.step_once()

    assert (playback.previous.action, playback.scene.action) == ("WAIT", "INTERACT")


def test_random_play_is_measured_over_whole_lives(write_pack, engine):
    useless = {"affordances": [{"name": "Rock", "position": [1, 1]}]}
    universe = load(write_pack(affordances=useless, training={"training": {"allow_unfeasible_universe": True}}))

    *_, full = measure_random_baseline(universe)
    *_, half = measure_random_baseline(universe, difficulty=0.5)

    assert (full.mean_length, half.mean_length) == (16, 32)  # 1 / 0.0625, whatever it does


def test_newer_weights_remember_the_episode_and_the_next_one_starts_blank(tmp_path):
    universe = load("signpost")
    with Trainer.start(universe, tmp_path / "run") as trainer:
        unbroken, older, newer = (trainer.policy() for _ in range(3))
    reference, playback = LivePlayback(universe, unbroken), LivePlayback(universe, older)

    for policy in (older, older, newer):
        playback.set_policy(policy)
        playback.step_once()
        reference.step_once()

    assert newer.is_recurrent
    assert newer.memory.equal(unbroken.memory)
    playback.next_episode()
    assert newer.memory is None or not newer.memory.any()
