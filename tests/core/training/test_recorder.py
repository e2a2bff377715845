import json
import zipfile

import numpy as np
import pytest

from worldloom import WorldloomError
from worldloom.runs import fork, recordings
from worldloom.training import Trainer
from worldloom.training.recording import recorder
from worldloom.training.recording.criteria import EpisodeSelector
from worldloom.training.recording.playback import recorded_worlds, replay
from worldloom.universe import check, load
from worldloom.universe.schema.recording import Criteria

EVERY_OTHER = {"periodic": {"enabled": True, "interval": 2}}
AROUND_CHANGES = {"stage_transitions": {"enabled": True, "lookback": 2, "lookahead": 1}}
STAGES = {"type": "staged", "stages": [{"name": "Easy", "difficulty": 0.5}, {"name": "Hard"}]}


@pytest.fixture
def universe(write_pack):
    """Two worlds, in which a life lasts up to 20 steps and the bed is somewhere new each time."""

    def universe(criteria, curriculum=(), **settings):
        bed = {"name": "Bed", "effect_pipeline": {"on_start": [{"meter": "energy", "amount": 0.5}]}}
        training = {
            "population": {"num_agents": 2},
            "curriculum": {"max_steps_per_episode": 20, **dict(curriculum)},
            "recording": {"enabled": True, "criteria": criteria, **settings},
        }
        return load(write_pack(training=training, affordances={"affordances": [bed]}))

    return universe


class Watcher:
    """Trains, and notes what the first of the real worlds goes through."""

    def __init__(self, trainer):
        self.trainer, self.episodes = trainer, [[]]

    def train(self, episodes, more_steps=0):
        while len(self.episodes) <= episodes or len(self.episodes[-1]) < more_steps:
            world, steps = self.trainer._loop.world(), self.trainer.progress.steps
            before = world.observations[0].tolist()
            next(self.trainer)
            if self.trainer.progress.steps > steps:
                self.episodes[-1].append(before)
                if not recorder.episode_step(world.universe, world.get_state()):
                    self.episodes.append([])

    def agrees_with(self, run):
        for episode in run.recordings():
            seen = [world.observations[0].tolist() for world in recorded_worlds(run, episode.record.number)]
            assert seen[:-1] == self.episodes[episode.record.number]
        return [(episode.record.number, episode.record.reason) for episode in run.recordings()]


def test_a_recording_is_what_the_first_world_lived_even_when_its_pack_is_gone(universe, tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "_MAX_SEGMENT_STEPS", 7)
    with Trainer.start(universe(EVERY_OTHER), tmp_path / "run") as trainer:
        (watcher := Watcher(trainer)).train(5)
    (tmp_path / "pack").rename(tmp_path / "gone")

    assert watcher.agrees_with(trainer.run) == [(0, "periodic"), (2, "periodic"), (4, "periodic")]
    record, scenes = trainer.run.recording(2).record, list(replay(trainer.run, 2))
    assert [scene.step for scene in scenes] == list(range(record.length + 1))
    assert (scenes[-1].ending, sum(scene.reward for scene in scenes)) == (record.ending, record.total_reward)


def test_a_gymnasium_episode_plays_again_from_its_seed_across_a_resume(tmp_path):
    settings = json.dumps({"enabled": True, "criteria": {"periodic": {"enabled": True, "interval": 1}}})
    with Trainer.start(load("gym:CartPole-v1", [f"training.recording={settings}"]), tmp_path / "run") as trainer:
        (watcher := Watcher(trainer)).train(1, more_steps=3)
    with Trainer.resume(trainer.run) as watcher.trainer:
        watcher.train(3)
    assert [number for number, _ in watcher.agrees_with(trainer.run)] == [0, 1, 2]


def test_episodes_around_a_change_of_stage_are_kept_under_the_rules_they_had(universe, tmp_path):
    first = universe(AROUND_CHANGES, STAGES)
    with Trainer.start(first, tmp_path / "run") as trainer:
        trainer.hold_stage()
        (watcher := Watcher(trainer)).train(3, more_steps=2)
        trainer.apply(load(first.source, ["bars.bars.energy.base_depletion=0.125"]))
        watcher.train(4, more_steps=2)
    with Trainer.resume(trainer.run) as watcher.trainer:
        watcher.trainer.force_stage(2)
        watcher.train(7)
    run = trainer.run
    assert watcher.agrees_with(run) == [(number, "stage_transitions") for number in (2, 3, 4)]
    assert [episode.record.segments for episode in run.recordings()] == [[(1, 1)], [(1, 1), (2, 1)], [(2, 1), (2, 2)]]


def test_stopping_and_resuming_changes_neither_weights_nor_recordings(universe, tmp_path):
    pack = universe({"performance": {"enabled": True, "top_percent": 100}} | EVERY_OTHER)

    def train(name, *stops):
        Trainer.start(pack, tmp_path / name).close()
        for stop in stops:
            with Trainer.resume(tmp_path / name) as trainer:
                while trainer.progress.steps < stop:
                    next(trainer)
        run = trainer.run
        kept = {
            (one.record.number, one.record.reason): list(replay(run, one.record.number)) for one in run.recordings()
        }
        return run.checkpoint().load("policy"), kept

    (weights, kept), (split_weights, split_kept) = train("whole", 800), train("split", 10, 410, 800)
    np.testing.assert_equal(split_weights, weights)
    assert split_kept == kept
    assert "performance" in {reason for _, reason in kept}


def test_recordings_after_a_checkpoint_go_with_a_rewind_and_stay_out_of_a_fork(universe, tmp_path):
    with Trainer.start(universe(EVERY_OTHER), tmp_path / "run") as trainer:
        (watcher := Watcher(trainer)).train(1)
        trainer.save()
        early = trainer.run.checkpoint()
        watcher.train(5)
    assert watcher.agrees_with(fork(trainer.run, early, tmp_path / "fork")) == [(0, "periodic")]
    trainer.run.checkpoint().file("policy").unlink()
    Trainer.resume(trainer.run).close()
    assert watcher.agrees_with(trainer.run) == [(0, "periodic")]


def test_recordings_stay_few_and_short(universe, tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "MAX_PER_REASON", 4)
    monkeypatch.setattr(recorder, "MAX_STEPS", 8)
    with Trainer.start(universe({"periodic": {"enabled": True, "interval": 1}}), tmp_path / "run") as trainer:
        Watcher(trainer).train(14)
    assert [episode.record.number for episode in trainer.run.recordings()] == [0, 4, 8, 12]
    scenes = list(replay(trainer.run, 8))
    assert 4 < len(scenes) <= 9
    assert scenes[-1].step == trainer.run.recording(8).record.length


@pytest.mark.parametrize(("queue", "waits"), [(1000, True), (1, False)])
def test_a_kept_episode_is_written_over_the_next_steps_unless_the_queue_is_too_short(
    universe, tmp_path, monkeypatch, queue, waits
):
    monkeypatch.setattr(recorder, "_MAX_SEGMENT_STEPS", 4)
    with Trainer.start(universe(EVERY_OTHER, max_queue_size=queue), tmp_path / "run") as trainer:
        Watcher(trainer).train(1, more_steps=1)
        assert bool(trainer.run.recordings()) != waits
    assert trainer.run.recordings()


@pytest.mark.parametrize(("compression", "method"), [("lz4", zipfile.ZIP_DEFLATED), ("none", zipfile.ZIP_STORED)])
def test_the_pack_chooses_folder_and_compression(universe, tmp_path, compression, method):
    pack = universe(EVERY_OTHER, recordings_dir="./kept/early/", compression=compression)
    with Trainer.start(pack, tmp_path / "run") as trainer:
        Watcher(trainer).train(1)
    path = trainer.run.recording(0).path
    assert path.parent == tmp_path / "run" / "kept" / "early"
    with zipfile.ZipFile(path) as archive:
        assert {member.compress_type for member in archive.infolist()} == {method}

    path.write_bytes(path.read_bytes()[:-300])
    assert trainer.run.recordings() == []
    with pytest.raises(WorldloomError, match="damaged"):
        list(replay(trainer.run, 0))


def test_the_command_line_lists_recordings_and_films_one(universe, tmp_path, cli):
    with Trainer.start(universe(EVERY_OTHER), tmp_path / "run") as trainer:
        Watcher(trainer).train(3)
    listed = json.loads(cli("runs", "recordings", tmp_path / "run", "--json").stdout)["recordings"]
    assert [(one["number"], one["stage"], one["reason"]) for one in listed] == [(0, 1, "periodic"), (2, 1, "periodic")]
    video = ["--video", tmp_path / "two.gif", "--size", "96x64", "--speed", 100]
    assert f"{listed[1]['length']} steps" in cli("export", tmp_path / "run", "--recording", 2, *video).stdout
    assert (tmp_path / "two.gif").stat().st_size


@pytest.mark.parametrize("folder", ["../out", "/out", "C:\\out", "a/../..", ".", "Checkpoints/1", "run.json", "~"])
def test_a_folder_outside_the_run_or_in_its_way_is_refused(write_pack, folder):
    [problem] = check(write_pack(training={"recording": {"output_dir": folder}})).diagnostics
    assert (problem.severity, problem.file) == ("error", "training.yaml")


def test_both_spellings_mean_the_same_and_may_not_disagree(universe, write_pack):
    spelt = [
        {"stage_transitions": {before: 3, after: 4}, "performance": {top: 5, bottom: 6, window: 7}}
        | {"stage_boundaries": {first: 8, last: 9}}
        for before, after, top, bottom, window, first, last in map(
            str.split,
            [
                "record_before record_after top_percent bottom_percent window first_n last_n",
                "lookback lookahead top_percentile bottom_percentile history_window record_first_n record_last_n",
            ],
        )
    ]
    one, other = map(universe, spelt)
    assert (one.hash, one.warnings, other.warnings) == (other.hash, (), ())
    assert other.training.recording.criteria.stage_boundaries.last_n == 9
    clash = {"recording": {"criteria": {"performance": {"window": 20, "history_window": 30}}}}
    assert "one setting" in check(write_pack(training=clash)).diagnostics[0].message


def kept_by(criteria, returns, stages=None, near=()):
    judge, kept = EpisodeSelector(Criteria(**{name: {"enabled": True} | keys for name, keys in criteria.items()})), {}
    for number, total in enumerate(returns):
        if judge.set_stage(stages[number] if stages else 1):
            kept = {number - ago: judge.reason_after_stage_change(ago) for ago in range(1, judge.lookback + 1)} | kept
        if reason := judge.reason_to_keep(number, total, advance_is_near=number in near):
            kept[number] = reason
    return kept


def test_performance_keeps_the_extremes_of_the_window_once_ten_are_known():
    criteria = {"performance": {"top_percent": 10, "bottom_percent": 0, "window": 20}}
    returns = [99, *range(18), 50, -5, 49, 30]  # 10% of 20 is two. The 99 has left the window when 49 comes.
    assert list(kept_by(criteria, returns)) == [19, 21]
    assert list(kept_by({"performance": {}}, [5, 9, 1, *[5] * 20, 0, 5, 10])) == [23, 25]


def test_stage_criteria_look_back_and_ahead_and_the_first_to_match_names_the_reason():
    stages = [1] * 10 + [2] * 10
    criteria = {"stage_boundaries": {"first_n": 3, "last_n": 2}}
    assert sorted(kept_by(criteria, stages, stages, near=[17])) == [0, 1, 2, 8, 9, 10, 11, 12, 17]
    criteria |= {"stage_transitions": {"record_before": 1, "record_after": 2}, "periodic": {"interval": 10}}
    kept = kept_by(criteria, stages, stages, near=[17])
    assert [number for number in sorted(kept) if kept[number] == "periodic"] == [0, 10]
    assert [number for number in sorted(kept) if kept[number] == "stage_transitions"] == [9, 11, 17]
    assert [number for number in sorted(kept) if kept[number] == "stage_boundaries"] == [1, 2, 8, 12]
