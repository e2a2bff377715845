import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from worldloom import WorldloomError
from worldloom.analysis import keeping
from worldloom.analysis.episodes import play_moments, play_moments_from, replay_moments
from worldloom.analysis.keeping import keep
from worldloom.analysis.sources import from_checkpoint
from worldloom.runs import Run, fork, recordings
from worldloom.training import Trainer, load_policy
from worldloom.training.recording.playback import replay
from worldloom.universe import load

FIRST = recordings.MANUAL_NUMBERS.start
EVERY_ONE = {"enabled": True, "criteria": {"periodic": {"enabled": True, "interval": 1}}}
HARSHER = "bars.bars.energy.base_depletion=0.125"


@pytest.fixture
def pack(write_pack):
    """Two worlds, in which a life lasts 20 steps at most."""
    stages = [{"difficulty": 0.5}, {"overrides": {"bars.bars.energy.initial": 0.75}}, {"difficulty": 0.5}]
    curriculum = {"max_steps_per_episode": 20, "type": "staged", "stages": stages}
    return write_pack(training={"population": {"num_agents": 2}, "curriculum": curriculum, "recording": EVERY_ONE})


@pytest.fixture
def trainer(pack, tmp_path):
    with Trainer.start(load(pack), tmp_path / "run") as trainer:
        trainer.hold_stage()
        yield trainer


def train(trainer, steps):
    goal = trainer.progress.steps + steps
    while trainer.progress.steps < goal:
        next(trainer)
    trainer.save()


def episode_of(run, stage=1, seed=0):
    return list(from_checkpoint(run, seed=seed, stage=stage).moments)


def scenes(moments):
    return [moment.scene for moment in moments]


def numbers(run):
    return [episode.record.number for episode in run.recordings()]


@pytest.mark.parametrize("kind", ["ppo", "gym", "continuous"])
def test_a_kept_episode_or_a_part_of_it_plays_as_it_was(trained, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(keeping, "_MAX_SEGMENT_STEPS", 3)
    run = Run.open(shutil.copytree(trained(kind).path, tmp_path / "run"))
    moments = [moment for moment, _ in zip(from_checkpoint(run, seed=2, stage=1).moments, range(9), strict=False)]

    whole, part = keep(run, moments, 77).record, keep(run, moments[2:7], 77).record

    assert list(replay(run, whole.number)) == scenes(moments)
    assert list(replay(run, part.number)) == scenes(moments[2:7])
    assert (part.number, part.reason, part.steps, part.length) == (FIRST + 1, "by_hand", 77, 4)
    assert (part.ending, part.total_reward) == ("unfinished", sum(one.reward for one in scenes(moments[3:7])))


def test_a_future_that_a_person_drove_is_kept_as_it_was_driven(trainer):
    past = episode_of(trainer.run)[:4]
    world, other = past[-1].open_worlds(), (past[-1].thought.choice + 1) % len(past[-1].action_mask)
    world.step(np.array([other]))
    moments = [*past, *play_moments_from(world, load_policy(trainer.run))]
    record = keep(trainer.run, moments, 0).record
    assert list(replay(trainer.run, record.number)) == scenes(moments)
    assert record.ending == moments[-1].scene.ending


def test_both_kinds_play_after_live_edits_and_after_the_pack_is_edited_and_deleted(trainer, pack, tmp_path):
    run = trainer.run
    train(trainer, 10)
    before, early = episode_of(run), run.checkpoint()
    train(trainer, 2)
    trainer.apply(load(pack, [HARSHER]))
    train(trainer, 80)
    across = list(replay_moments(run, 0, load_policy(run)))
    kept = [keep(run, moments, early.steps) for moments in (before, across)]
    assert [one.record.segments for one in kept] == [[(1, 1)], [(1, 1), (2, 1)]]

    (pack / "substrate.yaml").write_text("{type: grid, grid: {width: 9, height: 9}}")
    for _ in ("edited", "deleted"):
        played_back = [list(replay(run, number)) for number in (FIRST, FIRST + 1, 0)]
        assert played_back == [scenes(before), scenes(across), scenes(across)]
        shutil.rmtree(pack, ignore_errors=True)
    assert numbers(fork(run, early, tmp_path / "fork")) == [FIRST]  # The fork lacks the second's later pack.


def test_the_stage_is_told_from_rules_and_difficulty(trainer, write_pack):
    run = trainer.run
    assert keep(run, episode_of(run, 2), 0, stage=1).record.segments == [(1, 2)]
    assert [keep(run, episode_of(run, 3), 0, stage).record.stage for stage in (2, 3)] == [1, 3]
    with pytest.raises(WorldloomError, match="never trained on its pack"):
        keep(run, list(play_moments(load(write_pack("other")), load_policy(run))), 0)
    with pytest.raises(WorldloomError, match="at least one step"):
        keep(run, episode_of(run)[:1], 0)


def test_those_kept_by_hand_outlast_thinning_and_a_rewind_and_shift_no_number(trainer, monkeypatch):
    monkeypatch.setattr(recordings, "MAX_PER_REASON", 2)
    run = trainer.run
    moments = episode_of(run)
    with ThreadPoolExecutor(6) as pool:
        kept = sorted(pool.map(lambda _: keep(run, moments, 10**6).record.number, range(6)))
    assert kept == list(range(FIRST, FIRST + 6))
    train(trainer, 200)
    trainer.close()
    assert 1 not in numbers(run)
    monkeypatch.undo()

    for checkpoint in run.checkpoints():
        checkpoint.file("training" if checkpoint.steps == 0 else "policy").unlink(missing_ok=True)
    with Trainer.resume(run) as resumed:
        assert numbers(run) == kept
        train(resumed, 42)
    assert numbers(run)[0] < 100


def test_the_trainers_numbers_pass_over_those_for_keeping_by_hand():
    assert [*map(recordings.recording_number, (0, 1_000_000, 1_000_001))] == [0, 1_000_000, 2_000_001]


def test_switched_on_in_mid_episode_recording_keeps_the_next_one(pack, tmp_path):
    interval = "training.recording.criteria.periodic.interval=100"
    with Trainer.start(load(pack, ["training.recording.enabled=false"]), tmp_path / "late") as trainer:
        train(trainer, 10)
        trainer.apply(load(pack, [interval]))
        train(trainer, 90)
    assert numbers(trainer.run) == [0]
    assert next(replay(trainer.run, 0)).step == 0


def test_the_command_line_records_filters_sorts_and_deletes(trainer, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "send2trash", lambda path: path.rename(tmp_path / "trashed"))
    train(trainer, 90)
    run = trainer.run.path

    def listed(*options):
        found = json.loads(cli("runs", "recordings", run, "--json", *options).stdout)["recordings"]
        return [one["number"] for one in found]

    made = json.loads(cli("runs", "record", run, "--seed", 4, "--stage", 2, "--checkpoint", 0, "--json").stdout)
    assert (made["number"], made["steps"], made["stage"], made["reason"]) == (FIRST, 0, 2, "by_hand")
    assert listed() == [FIRST, 0, 1]
    assert listed("--sort", "newest", "--limit", 2) == [1, 0]
    assert listed("--reason", "by hand") == listed("--stage", 2) == [FIRST]
    assert FIRST in listed("--min-return", made["return"], "--max-return", made["return"], "--ending", made["ending"])
    assert listed("--min-return", 1e9) == listed("--max-return", -1e9) == listed("--ending", "no such") == []
    cli("runs", "recordings", run, "--reason", "whim", status=2)

    trainer.run.recording(1).path.write_bytes(b"torn")
    assert "1.recording.zip is damaged" in cli("runs", "recordings", run).stderr
    cli("runs", "delete-recording", run, FIRST)
    assert (listed(), (tmp_path / "trashed").is_file()) == ([0], True)
