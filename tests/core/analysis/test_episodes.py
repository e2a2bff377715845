import numpy as np
import pytest

from worldloom.analysis import episodes
from worldloom.analysis.episodes import Episode, Moment, play_moments_from
from worldloom.analysis.events import events_of
from worldloom.analysis.fates import fate_of
from worldloom.analysis.sources import from_checkpoint, from_recording
from worldloom.training import load_policy, play, replay
from worldloom.worlds import open_world

KINDS = ("ppo", "dqn", "structured", "recurrent", "gym", "continuous")


def laid_open(stream):
    return Episode.of(stream.policy, stream.moments)


@pytest.mark.parametrize("kind", KINDS)
def test_an_episode_is_the_one_that_the_policy_plays_and_goes_on_alike_from_any_moment(trained, kind):
    run = trained(kind)
    episode = laid_open(from_checkpoint(run, seed=3))
    moments, middle = episode.moments, episode.moments[3]

    assert episode.scenes == list(play(run.universe(), load_policy(run), seed=3))
    assert moments[0].last_action is None
    np.testing.assert_array_equal(moments[4].last_action, middle.thought.choice)
    again = play_moments_from(middle.open_worlds(), episode.policy, middle.thought.recurrent_state)
    assert [moment.thought.value for moment in again] == [moment.thought.value for moment in moments[3:]]


@pytest.mark.parametrize("kind", ["ppo", "gym"])
def test_a_recording_is_seen_through_the_nearest_checkpoint(trained, kind):
    run = trained(kind)
    first, last = (recording.record.number for recording in (run.recordings()[0], run.recordings()[-1]))

    assert laid_open(from_recording(run, first)).scenes == list(replay(run, first))
    assert [from_recording(run, number).steps for number in (first, last)] == [0, run.checkpoint().steps]


def test_of_an_episode_that_is_too_long_the_end_is_kept(trained, monkeypatch):
    whole = laid_open(from_checkpoint(trained("ppo")))
    monkeypatch.setattr(episodes, "MAX_STEPS", 5)

    assert laid_open(from_checkpoint(trained("ppo"))).scenes == whole.scenes[-6:]


def test_a_survivors_closest_call_and_its_events_are_found_among_the_steps_that_are_gone(trained, monkeypatch):
    policy, universe = from_checkpoint(trained("ppo")).policy, trained("ppo").universe()
    world, moments = open_world(universe), []
    for action in np.random.default_rng(0).integers(len(universe.action_names), size=30):
        moments.append(Moment.of(world, policy))
        world.step(action[None])
    moments[4].state["slots"][0, 0] = 0.01

    def account():
        episode = Episode.of(policy, moments)
        fate = fate_of(episode)
        events = [(episode.step_at(event.index), event.reason) for event in events_of(episode)]
        return str(fate), episode.step_at(fate.index), episode.step_at(fate.safest_index), fate.cause_fractions, events

    whole = account()
    monkeypatch.setattr(episodes, "MAX_STEPS", 5)

    assert whole[1] == 4
    assert account() == whole
