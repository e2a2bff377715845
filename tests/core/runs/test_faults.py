"""A run under a killed process, a full disk and damaged files."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from worldloom import WorldloomError
from worldloom.runs import NewerFormat, Run, RunWriter
from worldloom.universe import read_pack

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and resource limits")

# Forks one child for each call that touches the disk. The child is killed on the brink of that call.
KILLED_EVERYWHERE = """
import itertools, os, signal, sys
from pathlib import Path
import numpy as np
from worldloom.runs import Manifest, RunWriter, CheckpointSummary, checkpoints, fork
from worldloom.runs.metrics import log
from worldloom.universe import read_pack

pack, parent = read_pack(sys.argv[1]), Path(sys.argv[2])
manifest = Manifest(pack="pack", pack_hash="0", algorithm="ppo", seed=7, threads=1, settings={})
checkpoints.MAX_CHECKPOINTS = 3
log._SETUP_SQL = "PRAGMA synchronous = OFF;" + log._SETUP_SQL
os.fsync = lambda file: None  # Only a power cut needs it.

def live(folder, saved):
    writer = RunWriter.create(folder / "run", manifest, pack)
    for steps in (0, 1, 1, 2, 3):
        writer.metrics.append(steps, {"loss": steps})
        standing = CheckpointSummary(pack_version=writer.add_pack(pack) if steps == 3 else 1)
        writer.save_checkpoint(steps, standing, policy={"weights": np.full(2, steps)}, training={})
        os.write(saved, b"%d " % steps)
    writer.close()
    fork(writer.run, 3, folder / "fork")

for doom in itertools.count():
    (folder := parent / str(doom)).mkdir(parents=True)
    if not os.fork():
        saved, calls = os.open(folder / "saved", os.O_CREAT | os.O_WRONLY), itertools.count()
        def watch(event, arguments):
            writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if (writes or event in ("os.mkdir", "os.rename", "os.remove", "sqlite3.connect")) and next(calls) == doom:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(watch)
        live(folder, saved)
        os._exit(0)
    if (status := os.wait()[1]) != signal.SIGKILL:
        sys.exit(bool(status))
"""

FULL_DISK = """
import resource, sys
import numpy as np
from worldloom import WorldloomError
from worldloom.runs import Run, RunWriter, CheckpointSummary

writer = RunWriter(Run.open(sys.argv[1]))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
for work in (
    lambda: writer.save_checkpoint(1, CheckpointSummary(), policy={}, training={"replay": np.zeros(100_000)}),
    lambda: [writer.metrics.append(step, {"loss": step}) for step in range(2, 100_000)],
):
    try:
        work()
    except WorldloomError as error:
        print(error)
writer.close()
"""


def python(script, *arguments):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=environment).stdout


@posix_only
def test_a_kill_at_any_moment_leaves_the_last_checkpoint_or_a_folder_that_can_be_used_again(writer, tmp_path):
    python(KILLED_EVERYWHERE, tmp_path / "pack", tmp_path / "kills")
    pack, told = writer.run.universe().source, 0
    for folder in (tmp_path / "kills").iterdir():
        saved = [int(steps) for steps in (folder / "saved").read_text().split()]
        for path in folder.glob("*/"):
            if not ((path / "run.json").exists() and Run.open(path).checkpoints()):
                assert not saved or path.name == "fork"
                RunWriter.create(path, writer.run.manifest, pack).close()
                assert (Run.open(path).pack_versions(), Run.open(path).checkpoints()) == ([1], [])
                continue
            run = Run.open(path)
            assert not run.is_training
            assert run.read_metrics()[0]
            checkpoint, passed_over = run.newest_intact("training")
            assert (checkpoint.steps >= max(saved, default=0), passed_over) == (True, [])
            assert checkpoint.load("policy")["weights"].tolist() == [checkpoint.steps] * 2
            assert checkpoint.summary.pack_version in run.pack_versions()
            assert read_pack(run).files == pack.files
            with closing(RunWriter(run)) as resumed:
                resumed.rewind(run.checkpoint(), checkpoint.steps)
                told += "cut short" in " ".join(resumed.take_notices())
            assert all(entry.name.isdecimal() for entry in (path / "checkpoints").iterdir())
    assert told > 30


@posix_only
def test_a_full_disk_is_reported_and_harms_nothing(writer, save):
    save(writer, 1)
    writer.close()
    checkpoint, metrics = python(FULL_DISK, writer.run.path).splitlines()
    assert checkpoint.startswith("cannot save a checkpoint")
    assert metrics.startswith("cannot write")
    assert writer.run.newest_intact("training")[0].load("training")["replay"].shape == (9,)
    with closing(RunWriter(writer.run)) as resumed:
        assert resumed.take_notices() == []
    steps, _ = writer.run.read_metrics()[0]["loss"]
    assert steps.tolist() == list(range(2, 2 + len(steps)))


@pytest.mark.parametrize("file", ["checkpoint.json", "policy.safetensors", "training.safetensors"])
def test_no_flipped_bit_in_a_checkpoint_goes_unnoticed(writer, save, file):
    save(writer, 1, score=12.5, episodes=40)
    checkpoint = writer.run.checkpoint()
    path = checkpoint.path / file

    def contents():
        return vars(checkpoint.summary), checkpoint.load("policy"), checkpoint.load("training")

    sound, expected, noticed = path.read_bytes(), contents(), 0
    for index, byte in enumerate(sound):
        path.write_bytes(sound[:index] + bytes([byte ^ 1 << index % 8]) + sound[index + 1 :])
        try:
            np.testing.assert_equal(contents(), expected)
        except WorldloomError:
            noticed += 1
    assert noticed > 0.9 * len(sound)


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(path.read_bytes()[:-3]), os.remove])
def test_a_damaged_checkpoint_is_passed_over_by_name(writer, save, damage):
    for steps in (1, 2, 3):
        save(writer, steps, score=steps)
    run = writer.run
    damage(run.checkpoint(3).file("training"))
    checkpoint, [sentence] = run.newest_intact("training")
    assert (checkpoint.steps, run.checkpoint().steps) == (2, 3)
    assert "step 3" in sentence
    assert "training.safetensors" in sentence

    damage(run.checkpoint(3).file("policy"))
    assert (run.checkpoint().steps, run.checkpoint("best").steps) == (2, 2)
    damage(run.checkpoint(2).file("training"))
    with pytest.raises(WorldloomError, match="no usable checkpoint"):
        run.newest_intact("training")


def test_files_of_a_newer_format_are_refused_and_left_alone(writer, save):
    save(writer, 1)
    save(writer, 2)
    writer.close()
    run = writer.run
    (run.checkpoint().path / "checkpoint.json").write_text(json.dumps({"format": 99}))
    with closing(sqlite3.connect(run.path / "metrics.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    for use in (run.checkpoint, run.read_metrics, lambda: RunWriter(run)):
        with pytest.raises(NewerFormat, match="run format 99"):
            use()
    assert not run.is_training


@pytest.mark.parametrize(
    ("damage", "least_saved"),
    [
        (lambda content: content[:40960] + b"\xff" * 4096 + content[45056:], 4500),
        (lambda content: content[: len(content) // 2], 1500),
        (lambda content: b"rubbish" * 999, 0),
        (lambda content: b"", 0),
    ],
)
def test_damaged_metrics_are_explained_to_readers_and_mended_by_the_next_writer(writer, damage, least_saved):
    writer.metrics.mark(3, "stage", "Hard")
    for step in range(500):
        writer.metrics.append(step, {f"curve {number}": step + 0.5 for number in range(10)})
    writer.close()
    run, path = writer.run, writer.run.path / "metrics.sqlite"
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(WorldloomError, match=r"cannot read .*metrics\.sqlite"):
        run.read_metrics()

    with closing(RunWriter(run)) as resumed:
        resumed.metrics.append(500, {"curve 0": 500.5})
        [notice] = resumed.take_notices()
    curves, _ = run.read_metrics()
    saved = sum(len(steps) for steps, _ in curves.values()) - 1
    assert saved >= least_saved
    assert f"{saved:,} points were saved" in notice
    assert all((values == steps + 0.5).all() for steps, values in curves.values())
    assert len(run.read_marks()) == bool(least_saved)
    assert (run.path / "metrics.damaged").read_bytes() == damaged


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [('"format": ', '"format" ', "not JSON at line 2"), ('"threads": 1', '"threads": "many"', "at threads: ")],
)
def test_a_slip_in_run_json_is_named_by_its_line_or_key(writer, before, after, cause):
    file = writer.run.path / "run.json"
    file.write_text(file.read_text().replace(before, after))
    with pytest.raises(WorldloomError, match=cause):
        Run.open(writer.run.path)
