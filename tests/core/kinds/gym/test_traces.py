import json
import zipfile

import numpy as np
import pytest
import torch
from safetensors.numpy import save

import worldloom
from quirky_environments import Echo, Unseeded, quirky
from worldloom import WorldloomError
from worldloom.analysis.episodes import play_moments, replay_moments
from worldloom.analysis.keeping import keep
from worldloom.kinds.gym import instance
from worldloom.runs import Run
from worldloom.training import Trainer, evaluate, load_policy, recorded_worlds, replay
from worldloom.training.recording.playback import stack_segment
from worldloom.universe import load
from worldloom.universe.source.pack_source import read_unmigrated
from worldloom.worlds import open_world

EVERY_THIRD = "training.recording={enabled: true, criteria: {periodic: {enabled: true, interval: 3}}}"
LAKE = "gym:FrozenLake-v1", ["gym.arguments.map_name=null", "gym.lifespan=12"]


def trained(folder, pack, overrides, steps=4096):
    return worldloom.train(pack, folder, overrides=[*overrides, EVERY_THIRD], steps=steps)


def numbers(run, number):
    return [int(world.observations[0, 0]) for world in recorded_worlds(run, number)]


def rewrite(episode, arrays):
    with zipfile.ZipFile(episode.path, "w") as archive:
        archive.writestr("recording.json", episode.record.model_dump_json())
        archive.writestr("0.safetensors", save(arrays))


@pytest.mark.parametrize("pack", [LAKE, quirky("Global"), quirky("Unseeded"), quirky("Unseeded", "later")])
def test_every_recording_ends_as_its_episode_did(tmp_path, pack):
    run = trained(tmp_path, *pack, steps=8192)
    assert len(run.recordings()) > 5
    for record in (episode.record for episode in run.recordings()):
        *_, last = scenes = list(replay(run, record.number))
        assert (len(scenes) - 1, last.ending, last.stage.score) == (record.length, record.ending, record.total_reward)


def test_a_recording_shows_the_observations_and_pictures_of_an_episode_that_cannot_be_repeated(tmp_path):
    run = trained(tmp_path, *quirky("Unseeded"))
    really_shown = list(Unseeded.shown)
    assert [warning.code for warning in run.universe().warnings] == ["NONDETERMINISTIC"]
    assert run.recordings()
    for episode in run.recordings():
        assert (seen := numbers(run, episode.record.number)) in really_shown
        pictures = [scene.stage.picture for scene in replay(run, episode.record.number)]
        if episode.record.reason == "periodic":
            assert [picture.rgb()[0] for picture in pictures] == [60 * number for number in seen]


def test_a_recording_outlasts_a_change_of_the_environments_code(tmp_path, monkeypatch):
    run = trained(tmp_path, *quirky("Echo"))
    before = numbers(run, 3)
    assert all(scene.stage.picture for scene in replay(run, 3))
    monkeypatch.setattr(Echo, "next_number", lambda _: 1)
    assert numbers(run, 3) == before
    assert all(not scene.stage.picture and "does not repeat" in scene.stage.note for scene in replay(run, 3))


def test_of_a_large_episode_that_cannot_be_repeated_the_end_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(instance, "_NONDETERMINISTIC_TRACE_BYTES", 12)
    steps = [scene.step for scene in replay(trained(tmp_path, *quirky("Unseeded")), 0)]
    assert steps == [7, 8]


def test_an_episode_kept_by_hand_is_the_one_that_was_seen(tmp_path):
    run = trained(tmp_path, *quirky("Unseeded"), steps=1)
    policy = load_policy(run)
    moments = list(play_moments(run.universe(), policy))[2:7]
    again = list(replay_moments(run, keep(run, moments, 0).record.number, policy))
    assert [moment.scene for moment in again] == [moment.scene for moment in moments]
    with pytest.raises(WorldloomError, match="cannot be taken up again"):
        again[1].open_worlds()


def test_watching_does_not_swap_an_episode_that_cannot_be_repeated():
    world = open_world(load(*quirky("Unseeded")), 2)
    world.step(np.zeros(2, int))
    before = world.observations.copy()
    assert world.scene(0).stage.picture.rgb()[0] == 60 * before[0, 0]
    assert world.scene(1).stage.picture is None
    assert np.array_equal(world.observations, before)
    world.reset()
    assert world.scene(1).stage.picture.rgb()[0] == 60 * world.observations[1, 0]


def test_a_run_under_a_global_generator_resumes_exactly(tmp_path, cli):
    whole, split = trained(tmp_path / "a", *quirky("Global"), 6144), trained(tmp_path / "b", *quirky("Global"), 2600)
    cli("train", "--resume", split.path, "--steps", 6144)
    torch.testing.assert_close(*(load_policy(run).network.state_dict() for run in (whole, split)), rtol=0, atol=0)


@pytest.mark.parametrize(("variant", "algo"), [(None, "ppo"), ("later", "ppo"), (None, "dqn")])
def test_resuming_begins_new_episodes_where_the_old_do_not_come_back(tmp_path, variant, algo):
    with Trainer.start(load(*quirky("Unseeded", variant, EVERY_THIRD)), tmp_path, algo) as trainer:
        while len(Unseeded.shown[-1]) != 6 or (variant and trainer.progress.steps < 12_000):
            next(trainer)
        ended = trainer.progress.episodes
    with Trainer.resume(tmp_path) as trainer:
        assert any("goes on with new episodes" in notice for notice in trainer.take_notices())
        while trainer.progress.episodes < ended + 100:
            next(trainer)
        assert trainer.progress.mean_length == 8
    assert {len(numbers(trainer.run, one.record.number)) for one in trainer.run.recordings()} == {9}


def test_a_recording_with_no_trace_is_replayed_only_if_it_ends_as_it_did(tmp_path, monkeypatch):
    run = trained(tmp_path, *quirky("Echo"))
    episode = next(episode for episode in run.recordings() if episode.record.total_reward)
    arrays, before = episode.load(0), numbers(run, episode.record.number)
    start = open_world(run.universe()).get_state() | {"seeds": arrays["trace/seed"]}
    start = {name: rows for name, rows in start.items() if name not in ("observations", "masks", "scores")}
    rewrite(episode, stack_segment(arrays["actions"].astype(int), [start]))
    assert numbers(run, episode.record.number) == before

    monkeypatch.setattr(Echo, "reward", lambda *_: 0.0)
    with pytest.raises(WorldloomError, match="now plays another episode"):
        numbers(run, episode.record.number)


@pytest.mark.parametrize("name", ["inputs", "masks", "endings", "seed", "picture_sizes", "pictures"])
@pytest.mark.parametrize("damage", [lambda rows: rows[:0], lambda rows: rows[..., None].repeat(3, -1)])
def test_a_damaged_trace_is_reported(tmp_path, name, damage):
    run = trained(tmp_path, *quirky("Unseeded"), steps=512)
    arrays = run.recording(0).load(0)
    rewrite(run.recording(0), arrays | {f"trace/{name}": damage(arrays[f"trace/{name}"])})
    with pytest.raises(WorldloomError, match=r"damaged|does not fit"):
        list(replay(run, 0))


def as_format_1(run):
    """Take from a run what format 1 did not have: the records beside its pack, and the keys that its migration sets."""
    manifest, pack = run.path / "run.json", run.path / "packs" / "1"
    for file in (*pack.glob("*.json"), *pack.glob("*.zip")):
        file.unlink()
    lines = (pack / "gym.yaml").read_text().splitlines(keepends=True)
    (pack / "gym.yaml").write_text("".join(line for line in lines if "false" not in line and "1000" not in line))
    meaning = load(read_unmigrated(pack)).hash
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 1, "pack_hash": meaning}))
    return Run.open(run.path)


def test_a_run_of_format_1_keeps_its_cut_its_inputs_and_its_disregard_of_masks(tmp_path, cli):
    release = ["gym.lifespan=1000", "gym.action_masks=false", "gym.sensitive_inputs=false"]
    slow = as_format_1(trained(tmp_path / "slow", *quirky("Slow", None, *release), steps=1))
    result = evaluate(slow.universe(), load_policy(slow), 1)
    assert (result.mean_length, result.endings) == (1000, (1, 0, 0))

    masked = as_format_1(trained(tmp_path / "masked", *quirky("Hinted", None, *release[1:]), steps=1)).universe()
    assert masked.lifespan == 20
    assert open_world(masked).action_masks.all()
    assert not open_world(load(*quirky("Hinted"))).action_masks.all()

    pinned = as_format_1(trained(tmp_path / "pinned", *quirky("Scaled", "pinned", *release), steps=1))
    cli("train", "--resume", pinned.path, "--steps", 4096)
    assert load_policy(pinned).network.spec.input_names == ("observation[1]",)


def test_episodes_from_before_a_checkpoint_are_kept_as_they_were_when_the_stage_changes(tmp_path):
    recording = "training.recording={enabled: true, criteria: {stage_transitions: {enabled: true, record_before: 3}}}"
    stages = "training.curriculum.stages=[{name: One}, {name: Two, overrides: {gym.lifespan: 5}}]"
    with Trainer.start(load(*quirky("Unseeded", None, recording, stages)), tmp_path) as trainer:
        while trainer.progress.episodes < 200:
            next(trainer)
    really_shown = list(Unseeded.shown)
    with Trainer.resume(tmp_path) as trainer:
        trainer.force_stage(2)
    kept = [numbers(trainer.run, one.record.number) for one in trainer.run.recordings()]
    assert [one in really_shown for one in kept] == [True] * 3
