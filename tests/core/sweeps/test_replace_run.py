"""A sweep replaces its members' runs without losing what the user keeps in them, and follows its own folder."""

import os
import shutil

import pytest

from worldloom import WorldloomError
from worldloom.runs import Run, fork
from worldloom.sweeps import Sweep, SweepSpec, ray_executor, replace_run, run_sweep
from worldloom.training import replay, train
from worldloom.universe import load

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, or moving a folder that is in use")

SMALL = ["training.population.num_agents=16", "training.training.batch_size=32"]
NOTES = ("notes.txt", "checkpoints/0/notes.txt", "packs/1/notes.txt", "recordings/best.recording.zip", "plots/a.svg")


@pytest.fixture
def members(cli, write_pack, tmp_path):
    """Two runs with different rules, each with a recording kept by hand. The first also holds notes."""
    runs = []
    for name, size in (("weak", 3), ("strong", 5)):
        changes = [*SMALL, f"substrate.grid.width={size}"]
        runs.append(train(write_pack(), tmp_path / "runs" / name, steps=64, overrides=changes))
        cli("runs", "record", runs[-1].path)
    for name in NOTES:
        (runs[0].path / name).parent.mkdir(exist_ok=True)
        (runs[0].path / name).write_text(name)
    return runs


def notes_in(folder):
    return sorted(
        file.read_text() for file in folder.rglob("*") if file.name in {name.split("/")[-1] for name in NOTES}
    )


def played(run):
    (kept,) = run.recordings()
    rules = run.universe(kept.record.segments[0][0]).hash
    return kept.record.number, rules, [tuple(scene.position) for scene in replay(run, kept.record.number)]


@pytest.mark.parametrize("is_cut_short", [False, True])
def test_a_member_that_becomes_a_copy_keeps_its_notes_and_recordings(members, tmp_path, monkeypatch, is_cut_short):
    weak, strong = members
    before = played(weak)
    with monkeypatch.context() as patch:
        if is_cut_short:
            patch.setattr(replace_run, "transfer_user_files", lambda *_: None)
        with replace_run.replacing_run(weak.path) as draft:
            fork(strong, "newest", draft)
    replace_run.finish_replacement(weak.path)

    copy = Run.open(weak.path)
    assert (copy.universe().hash, copy.pack_versions()) == (strong.universe().hash, [1])
    assert (copy.path / "notes.txt").exists()
    assert notes_in(copy.path) == sorted(NOTES)
    assert played(copy) == played(fork(copy, "newest", tmp_path / "fork")) == before
    assert sorted(path.name for path in weak.path.parent.iterdir()) == ["strong", "weak"]


def test_a_run_takes_only_its_own_files_to_a_cluster_and_finds_the_rest_again(members):
    run, _ = members
    before, parcel = played(run), ray_executor._zip_run(run.path)
    assert b"notes" not in parcel
    (run.path / "meanwhile.txt").write_text("written while it was away")
    with replace_run.replacing_run(run.path) as draft:
        ray_executor._unzip_run(parcel, draft)
    assert (played(run), notes_in(run.path)) == (before, sorted(NOTES))
    assert (run.path / "meanwhile.txt").exists()


@pytest.fixture
def sweep(write_pack, tmp_path):
    return Sweep.create(tmp_path / "a", load(write_pack(), SMALL), SweepSpec(seeds=2, steps=64))


@posix_only
@pytest.mark.parametrize("name", ["runs", "pack", "pack/pack", "sweep.json"])
def test_a_link_in_place_of_a_sweeps_own_file_is_refused(sweep, tmp_path, name):
    (sweep.path / name).symlink_to(shutil.move(sweep.path / name, tmp_path / "outside"))
    with pytest.raises(WorldloomError, match="is a link"):
        Sweep.open(sweep.path)


@posix_only
def test_a_sweep_follows_its_folder_and_writes_through_no_link(sweep, tmp_path):
    (letter := tmp_path / "letter").write_text("dear")
    for name in ("results.csv.partial", "curves.csv", "sweep.json.partial"):
        (sweep.path / name).symlink_to(letter)
    for number, _ in enumerate(run_sweep(sweep.path, workers=1)):
        if number == 1:  # The worker has its order, and is still starting.
            sweep.path.rename(tmp_path / "b")
    moved = Sweep.open(tmp_path / "b")
    assert [moved.open_run(member).checkpoint().steps for member in moved.runs] == [64, 64]
    assert (moved.path / "results.csv").is_file()
    assert (sweep.path.exists(), letter.read_text()) == (False, "dear")


def test_a_sweep_that_lost_its_pack_says_so(write_pack, tmp_path):
    sweep = Sweep.create(tmp_path / "sweep", load(write_pack()), SweepSpec(steps=1))
    shutil.rmtree(sweep.pack_folder)
    with pytest.raises(WorldloomError, match="has lost its pack"):
        next(run_sweep(sweep.path))
