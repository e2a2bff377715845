import numpy as np

import quirky_environments  # noqa: F401 - it registers them
from worldloom.training import replay
from worldloom.universe import load
from worldloom_studio.models.design.overview import overview
from worldloom_studio.models.play.manual_episode import ManualEpisode
from worldloom_studio.ui.train.world_panel import WorldPanel


def test_the_watched_episode_is_kept_as_seen_though_it_cannot_be_repeated(open_window):
    user = open_window("gym:quirky/Unseeded-v0")
    user.train_for(600)
    user.until(lambda: user.studio.live_preview.playback and user.studio.training.snapshot.policy)
    (playback := user.studio.live_preview.playback).next_episode()
    seen = [playback.scene.stage]
    for _ in range(4):
        playback.step_once()
        seen.append(playback.scene.stage)

    user.studio.recording_actions.save_live_episode()

    run = user.studio.training.snapshot.run
    user.until(run.recordings)
    assert [scene.stage for scene in replay(run, run.recordings()[0].record.number)] == seen


def test_a_player_cannot_take_an_action_that_the_environment_masks():
    game = ManualEpisode(load("gym:quirky/Masked-v0"))
    game.act(np.argmin(game.action_mask))
    assert (game.scene.step, game.message.endswith("cannot be played now.")) == (0, True)


def test_a_short_episode_with_no_time_limit_spans_the_slider(open_window):
    user = open_window("gym:quirky/Echo-v0")
    user.until(lambda: user.studio.live_preview.playback and user.studio.live_preview.playback.last_step)
    user.until(lambda: user.panel(WorldPanel).scrubber.maximum() == 10)
    assert "Ends with no time limit" in overview(user.studio.live_preview.playback.universe)
