import errno
import json
import math
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from worldloom import WorldloomError
from worldloom.runs import CheckpointSummary, Mark, Run, RunWriter, checkpoints, next_run_path
from worldloom.universe import load, read_pack


def test_a_run_stands_alone_when_its_pack_is_gone(writer, tmp_path):
    before = load(tmp_path / "pack")
    (tmp_path / "pack").rename(tmp_path / "elsewhere")
    run = Run.open(writer.run.path)
    assert (run.algorithm, run.seed, run.universe().name, run.universe().hash) == ("ppo", 7, "pack", before.hash)
    assert {"worldloom", "torch", "python"} <= run.manifest.versions.keys()


def test_a_checkpoint_returns_its_tree_of_arrays_and_values(writer):
    columns = np.arange(6, dtype=np.uint64).reshape(2, 3).T
    tree = {
        "count": 2**70,
        "deep": {"columns": columns, "scalar": np.array(0.1), "none": np.zeros((0, 3))},
        "empty": {},
    }
    writer.save_checkpoint(5, CheckpointSummary(), policy={}, training=tree)
    np.testing.assert_equal(writer.run.checkpoint().load("training"), tree)


def test_old_checkpoints_are_thinned_but_the_best_stays(writer, save):
    for steps in range(40):
        save(writer, steps, score=-abs(steps - 13))

    run = writer.run
    kept = [checkpoint.steps for checkpoint in run.checkpoints()]
    assert len(kept) == checkpoints.MAX_CHECKPOINTS
    assert {0, 13, 38, 39} <= set(kept)
    assert max(np.diff(kept)) <= 8
    assert run.checkpoint("best").load("policy")["weights"].tolist() == [13, 13]
    assert sorted(file.parent.name for file in run.path.rglob("training.safetensors")) == ["38", "39"]


def test_a_long_run_keeps_checkpoints_of_its_youth(writer, save):
    for steps in [0, 100_000, 400_000, *range(5_000_000, 100_000_001, 5_000_000)]:
        save(writer, steps, score=steps)
    kept = [checkpoint.steps for checkpoint in writer.run.checkpoints()]
    assert 0 < kept[1] <= 400_000
    assert max(np.diff(kept)) <= 30_000_000


def test_saving_at_the_same_step_replaces_the_checkpoint(writer, save):
    save(writer, 3, score=1)
    save(writer, 3, score=2)
    assert [path.name for path in (writer.run.path / "checkpoints").iterdir()] == ["3"]
    assert writer.run.checkpoint(3).summary.score == 2


def test_asking_for_an_absent_checkpoint_lists_those_that_exist(writer, save):
    save(writer, 16)
    save(writer, 128)
    with pytest.raises(WorldloomError, match=r"no checkpoint 7.* 16, 128"):
        writer.run.checkpoint(7)


def test_a_full_disk_is_explained_and_spares_the_last_checkpoint(writer, save, monkeypatch):
    def no_space(file):
        raise OSError(errno.ENOSPC, "No space left on device")

    save(writer, 1)
    monkeypatch.setattr(checkpoints, "sync", no_space)
    with pytest.raises(WorldloomError, match=r"cannot save a checkpoint.*No space left"):
        save(writer, 2)
    assert [path.name for path in (writer.run.path / "checkpoints").iterdir()] == ["1"]


@pytest.mark.parametrize("file", ["checkpoint.json", "policy.safetensors"])
def test_a_damaged_checkpoint_is_named(writer, save, file):
    save(writer, 1)
    (writer.run.checkpoint(1).path / file).write_bytes(b"\xff rubbish")
    with pytest.raises(WorldloomError, match=file):
        writer.run.checkpoint("best").load("policy")


def test_a_reader_follows_the_writer_and_sees_each_point_once(writer):
    name = 'ending/it\'s "cold"); --'
    writer.metrics.append(10, {name: 0.5, "loss": math.nan})
    first, cursor = writer.run.read_metrics()
    writer.metrics.append(20, {name: 0.6})
    writer.metrics.rewind(10)
    writer.metrics.append(20, {name: 0.7})
    second, cursor = writer.run.read_metrics(cursor)

    np.testing.assert_equal(first, {name: ([10], [0.5])})
    np.testing.assert_equal(second, {name: ([20], [0.7])})
    assert writer.run.read_metrics(cursor) == ({}, cursor)


def test_a_second_writer_is_refused_until_the_first_closes(writer):
    with pytest.raises(WorldloomError, match="being trained already"):
        RunWriter(writer.run)
    writer.close()
    RunWriter(writer.run).close()


def test_nothing_is_overwritten(writer, tmp_path):
    pack = read_pack(tmp_path / "pack")
    before = sorted(tmp_path.rglob("*"))
    for taken, reason in [
        (writer.run.path, "already holds a run"),
        (pack.folder, "in use"),
        (pack.path("bars.yaml"), "in use"),
    ]:
        with pytest.raises(WorldloomError, match=reason):
            RunWriter.create(taken, writer.run.manifest, pack)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("content", "message"),
    [(json.dumps({"format": 99}), "run format 99.*Update Worldloom"), ("[1", "damaged"), ("[]", "damaged")],
)
def test_a_newer_or_damaged_run_is_refused(tmp_path, content, message):
    (tmp_path / "run.json").write_text(content)
    with pytest.raises(WorldloomError, match=message):
        Run.open(tmp_path)


@pytest.mark.parametrize(("subdir", "stem"), [(None, "pack"), ("trial", "trial"), ("../../a b", "a_b"), ("..", "run")])
def test_fresh_paths_count_up_and_stay_inside_their_parent(tmp_path, write_pack, subdir, stem):
    universe = load(write_pack(training={"run_metadata": {"output_subdir": subdir}}))
    (tmp_path / f"{stem}-1").mkdir()
    assert next_run_path(tmp_path, universe) == tmp_path / f"{stem}-2"


def test_only_scores_of_one_stage_and_pack_version_are_compared(writer, save):
    conditions = [{"stage": 1}, {"stage": 2}, {"stage": 2, "pack_version": 2}]
    for steps in range(60):
        save(writer, steps, score=-100 * (steps // 20) - abs(steps % 20 - 7), **conditions[steps // 20])
    assert writer.run.checkpoint("best").steps == 47
    assert {7, 27, 47} <= {checkpoint.steps for checkpoint in writer.run.checkpoints()}


def test_checkpoints_stay_few_however_many_stages_there_are(writer, save):
    for steps in range(30):
        save(writer, steps, score=1, stage=steps + 1)
    assert len(writer.run.checkpoints()) == checkpoints.MAX_CHECKPOINTS


def test_each_version_of_the_pack_is_kept(writer):
    first = writer.run.universe()
    edited = load(first.source, ["bars.bars.energy.initial=0.5"])
    assert writer.add_pack(edited.source) == 2
    run = writer.run
    assert run.pack_versions() == [1, 2]
    assert [run.universe(version).hash for version in (1, 2, None)] == [first.hash, edited.hash, edited.hash]
    with pytest.raises(WorldloomError, match="no version 3"):
        run.universe(3)


def test_rewinding_forgets_what_came_later_and_says_how_much(writer, save):
    for steps in (10, 20, 30):
        writer.metrics.append(steps - 2, {"loss": steps})
        writer.metrics.mark(steps, "edit", f"<b>{steps}")
        save(writer, steps)
    run = writer.run
    writer.rewind(run.checkpoint(20), 18)

    assert [checkpoint.steps for checkpoint in run.checkpoints()] == [10, 20]
    assert (run.path / "checkpoints" / "30.set-aside" / "policy.safetensors").exists()
    assert run.read_metrics()[0]["loss"][0].tolist() == [8, 18]
    assert run.read_marks() == [Mark(10, "edit", "<b>10"), Mark(20, "edit", "<b>20")]
    assert "step 20; at least 10 steps" in writer.take_notices()[0]
    writer.rewind(run.checkpoint(20), 18)
    assert writer.take_notices() == []


def test_asking_whether_a_run_is_training_neither_disturbs_a_writer_nor_misleads_a_reader(writer):
    run = writer.run
    assert run.is_training
    writer.close()

    def ask(until):
        return any(run.is_training for _ in iter(until.is_set, True))

    def beside_askers(work):
        with ThreadPoolExecutor() as pool:
            done = threading.Event()
            askers = [pool.submit(ask, done) for _ in range(2)]
            try:
                work()
            finally:
                done.set()
        return [asker.result() for asker in askers]

    assert beside_askers(lambda: [run.is_training for _ in range(30)]) == [False, False]
    for _ in range(10):
        beside_askers(lambda: RunWriter(run).close())
