"""A run touches only its own files, follows no link, and notices when its files are changed or moved."""

import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from contextlib import closing
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest

from worldloom import WorldloomError, files
from worldloom.runs import Run, RunWriter, checkpoints, compare, fork, manage, recordings, write_csv
from worldloom.runs.metrics.log import read_only_uri
from worldloom.runs.recordings import EpisodeRecord, write_manual_recording
from worldloom.runs.run import reserved_run_path
from worldloom.universe import load, read_pack

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes, or moving a folder that is in use")

ARRAYS = [{"actions": np.arange(3)}]


def episode(number=0, steps=10, ordinal=0, reason="periodic"):
    facts = {"total_reward": 1, "length": 3, "ending": "lived", "segments": [(1, 1)], "stage": 1}
    return EpisodeRecord(number=number, steps=steps, ordinal=ordinal, reason=reason, **facts)


def record(writer, *facts, folder="recordings"):
    list(writer.save_recording(folder, episode(*facts), ARRAYS, compress=False))


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def run(writer, save):
    """A stopped run, with one of everything."""
    writer.metrics.append(10, {"loss": 1})
    record(writer)
    save(writer, 10, score=1)
    writer.close()
    return writer.run


@posix_only
@pytest.mark.parametrize(
    "name",
    [
        *("run.json", "metrics.sqlite", "writer.lock", "recordings"),
        *("packs", "packs/1", "packs/1/bars.yaml", "checkpoints", "checkpoints/10/policy.safetensors"),
    ],
)
def test_a_link_in_place_of_a_runs_own_file_is_neither_read_nor_written(run, tmp_path, name):
    (outside := tmp_path / "outside").mkdir()
    (run.path / name).symlink_to((run.path / name).rename(outside / Path(name).name))
    before = contents(outside)
    for action in (Run.open, read_pack, RunWriter, lambda run: fork(run, 10, tmp_path / "fork")):
        with pytest.raises(WorldloomError, match="is a link"):
            action(run)
    assert contents(outside) == before
    assert not (tmp_path / "fork").exists()


@posix_only
def test_a_link_under_a_drafts_name_or_the_users_own_is_left_alone(run, save, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (letter := outside / "letter").write_text("dear")
    for name in ("recordings/by-hand.partial", "all.csv.partial", "checkpoints/10/notes", "packs/1/notes"):
        (run.path / name).symlink_to(letter)
    for name in ("checkpoints/partial", "checkpoints/discarded", "checkpoints/latest", "packs/partial", "data"):
        (run.path / name).symlink_to(outside)

    write_manual_recording(run.path, episode(reason="by_hand"), ARRAYS)
    write_csv(run, run.path / "all.csv")
    forked = fork(Run.open(run), 10, tmp_path / "fork")
    with closing(RunWriter(run)) as writer:
        writer.add_pack(run.source())
        save(writer, 10)
    assert contents(outside) == {Path("letter"): b"dear"}
    assert b"dear" not in contents(forked.path).values()


@posix_only
@pytest.mark.parametrize("name", ["checkpoints/10/checkpoint.json", "metrics.sqlite", "run.json"])
def test_a_file_that_would_never_end_is_refused(run, name):
    (run.path / name).unlink()
    os.mkfifo(run.path / name)
    with pytest.raises(WorldloomError, match="a pipe or a device"):
        Run.open(run)


def test_training_on_leaves_a_snapshot_made_of_hard_links_as_it_was(run, tmp_path):
    snapshot = shutil.copytree(run.path, tmp_path / "snapshot", copy_function=os.link)
    before = contents(snapshot)
    with closing(RunWriter(run)) as writer:
        writer.metrics.append(20, {"loss": 2})
    assert contents(snapshot) == before


def test_rewinding_and_thinning_spare_copies_and_runs_in_subfolders(start, save, monkeypatch):
    monkeypatch.setattr(recordings, "MAX_PER_REASON", 2)
    outer, inner = start("a", "training.recording.output_dir=films/new"), start("a/finetune")
    save(outer, 0)
    record(inner, 1, 10, 1)
    record(outer, 1, 10, 1, folder="films/new")
    original = outer.run.recording(1).path
    copies = [outer.run.path / name for name in ("favourites/1.recording.zip", "films/new/best.recording.zip")]
    for copy in copies:
        copy.parent.mkdir(exist_ok=True)
        shutil.copy(original, copy)
    assert [found.path for found in outer.run.recordings()] == [original]

    record(outer, 2, 10, 2, folder="films/new")
    assert [found.record.number for found in outer.run.recordings()] == [2]
    outer.rewind(outer.run.checkpoint(), 0)
    assert outer.run.recordings() == []
    assert all(copy.exists() for copy in copies)
    assert len(inner.run.recordings()) == 1


@posix_only
def test_a_writer_follows_its_run_and_leaves_the_old_name_to_others(start, save, tmp_path):
    writer = start("a")
    writer.metrics.append(1, {"loss": 1})
    save(writer, 1)
    moved = writer.run.path.rename(tmp_path / "b")
    other = start("a")
    other.metrics.append(7, {"loss": 7})

    writer.metrics.append(2, {"loss": 2})
    record(writer)
    save(writer, 2, pack_version=writer.add_pack(writer.universe().source))
    assert writer.take_notices() == [f"The run was moved, and goes on in {moved}."]
    writer.close()

    run = Run.open(moved)
    assert (writer.run.path, run.checkpoint().steps, run.pack_versions(), len(run.recordings())) == (
        moved,
        2,
        [1, 2],
        1,
    )
    assert run.read_metrics()[0]["loss"][0].tolist() == [1, 2]
    assert not (moved / "writer.open").exists()
    assert (other.run.read_metrics()[0]["loss"][0].tolist(), other.run.checkpoints()) == ([7], [])
    assert other.run.is_training


@posix_only
def test_a_save_that_a_move_interrupts_is_done_again(writer, save, tmp_path, monkeypatch):
    old = writer.run.path
    monkeypatch.setattr(checkpoints, "sync", lambda _: old.exists() and old.rename(tmp_path / "b"))
    save(writer, 5)
    assert not old.exists()
    assert Run.open(tmp_path / "b").checkpoint().has_intact_training_state


@posix_only
def test_a_deleted_run_is_not_made_again(writer, save):
    shutil.rmtree(writer.run.path)
    for action in (lambda: save(writer, 1), lambda: record(writer), lambda: writer.metrics.append(1, {})):
        with pytest.raises(WorldloomError, match="was deleted"):
            action()
    writer.close()
    assert not writer.run.path.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda pack: (pack / "bars.yaml").write_text("bars: [{name: energy}]"), "bars.yaml has been changed"),
        (lambda pack: (pack / "affordances.yaml").unlink(), "affordances.yaml is missing"),
        (lambda pack: (pack / "training.yaml").write_text("training: {max_episodes: 9}"), "training.yaml was added"),
    ],
)
@pytest.mark.parametrize("version", [1, 2])
def test_a_change_to_a_stored_pack_is_noticed(run, change, message, version):
    with closing(RunWriter(run)) as writer:
        writer.add_pack(run.source())
    change(run.path / "packs" / str(version))
    for action in (lambda: run.universe(version), lambda: compare.group_by_seed([run])):
        with pytest.raises(WorldloomError, match=message):
            action()


def test_a_changed_pack_can_be_restored_and_other_line_endings_are_no_change(run):
    pack, meaning = run.path / "packs" / "1", run.universe().hash
    (pack / "bars.yaml").unlink()
    with zipfile.ZipFile(pack / "original.zip") as original:
        (pack / "bars.yaml").write_bytes(original.read("bars.yaml").replace(b"\n", b"\r\n"))
    assert run.universe().hash == meaning


def test_a_run_of_format_1_notices_a_change_by_its_hash(run):
    pack = run.path / "packs" / "1"
    (pack / "original.zip").unlink()
    run.universe()
    (pack / "bars.yaml").write_text((pack / "bars.yaml").read_text().replace("0.0625", "0.01"))
    with pytest.raises(WorldloomError, match="has been changed"):
        run.universe()


def test_a_lost_last_version_is_not_taken_for_the_one_before(writer, save):
    save(writer, 1, pack_version=writer.add_pack(load(writer.run, ["bars.bars.energy.initial=0.5"]).source))
    shutil.rmtree(writer.run.path / "packs" / "2")
    with pytest.raises(WorldloomError, match="no version 2"):
        writer.run.universe()


@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda file: file.write_bytes(b""), lambda file: file.write_text("?" * 9000)]
)
def test_a_run_whose_metrics_cannot_be_read_is_not_forked(cli, run, damage):
    damage(run.path / "metrics.sqlite")
    assert "metrics.sqlite is" in cli("runs", "fork", run.path, status=1).stderr
    assert list(run.path.parent.iterdir()) == [run.path]


def test_a_fork_is_exact_only_if_its_training_state_is_intact(cli, run):
    run.checkpoint().file("training").write_bytes(b"?")
    assert not json.loads(cli("runs", "fork", run.path, "--json").stdout)["exact"]


def test_a_fork_that_fails_leaves_nothing(run, tmp_path, monkeypatch):
    def no_space(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(manage, "copy_metrics", no_space)
    with pytest.raises(WorldloomError, match="No space"):
        fork(run, 10, tmp_path / "fork")
    assert not (tmp_path / "fork").exists()


@pytest.mark.parametrize(
    "command",
    [
        "export {ours} --safetensors {ours}/checkpoints/0/policy.safetensors",
        "export {ours} --safetensors {theirs}/checkpoints/10/../10/training.safetensors",
        "export {ours} --csv {ours}/Checkpoints/0/all.csv",
        "export {ours} --tensorboard {theirs}/tensorboard",
        "export {ours} --frames {ours}/checkpoints/7",
        "new {ours}/packs/2",
        "zip {ours} --out {ours}/packs/1/pack.zip",
        "train village --steps 1 --out {ours}/checkpoints/99999",
    ],
)
def test_nothing_is_written_among_a_runs_own_files(cli, trained, run, tmp_path, command):
    places = {"ours": shutil.copytree(trained("ppo").path, tmp_path / "ours"), "theirs": run.path}
    before = contents(tmp_path)
    assert "belongs to the run" in cli(*(word.format(**places) for word in command.split()), status=1).stderr
    assert contents(tmp_path) == before


def test_trainings_that_start_together_get_a_folder_each(tmp_path):
    with reserved_run_path(tmp_path, "town") as first, reserved_run_path(tmp_path, "town") as second:
        assert (first.name, second.name) == ("town-1", "town-2")
        (second / "run.json").touch()
    assert list(tmp_path.iterdir()) == [second]


KILLED_WHILE_WRITING = """
import os, pathlib, sys
from worldloom.files import atomic_write
with atomic_write(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    os._exit(1)
"""


def test_the_draft_of_a_killed_export_is_cleared_away_but_a_living_one_stays(run, tmp_path):
    (folder := tmp_path / "exports").mkdir()
    with files.atomic_write(folder / "slow.csv") as living:
        living.write_text("whole")
        subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, folder / "all.csv"], check=False)
        assert len(list(folder.iterdir())) == 2
        write_csv(run, folder / "all.csv")
    assert sorted(file.name for file in folder.iterdir()) == ["all.csv", "slow.csv"]


def test_replacing_waits_for_a_reader_as_windows_demands(writer, save, monkeypatch):
    released, replace = threading.Event(), Path.replace

    def as_on_windows(source, target):
        if not released.is_set():
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    threading.Timer(0.1, released.set).start()
    save(writer, 1)
    assert writer.run.checkpoint().steps == 1


def test_sqlite_is_given_a_network_path_in_a_form_that_it_takes():
    assert read_only_uri(PureWindowsPath(r"\\lab\runs\a #1\m")) == "file:////lab/runs/a%20%231/m?mode=ro"
    assert read_only_uri(PureWindowsPath(r"C:\runs\m")) == "file:///C:/runs/m?mode=ro"


def test_schemas_are_not_written_among_a_runs_own_files(run, cli):
    before = contents(run.path / "packs")
    assert "belongs to the run" in cli("schema", "--out", run.path / "packs" / "1", status=1).stderr
    assert contents(run.path / "packs") == before


@pytest.mark.parametrize("place", ["packs/9", "checkpoints/99999"])
def test_a_refused_folder_of_films_leaves_nothing_that_passes_for_a_runs_own(run, cli, place):
    for command in (("export", run.path, "--batch"), ("doctor", "village", "--quick", "--videos")):
        assert "belongs to the run" in cli(*command, run.path / place, status=1).stderr
        assert not (run.path / place).exists()


def test_no_run_takes_the_folder_of_anothers_recordings(start):
    outer = start("outer")
    with pytest.raises(WorldloomError, match="keeps its recordings"):
        start("outer/recordings")
    record(outer)
    assert len(outer.run.recordings()) == 1


@posix_only
def test_a_reading_that_a_move_interrupts_is_done_again(writer, tmp_path):
    writer.metrics.append(1, {"loss": 1})

    def curves(run):
        if run.name != "b":
            run.path.rename(tmp_path / "b")
        return run.read_metrics()[0]

    assert list(writer.read(curves)) == ["loss"]
