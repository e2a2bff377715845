"""Listing, renaming, forking, deleting, comparing and exporting runs, mostly through the command line."""

import csv
import json
import sys

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from worldloom import WorldloomError
from worldloom.runs import Run, RunWriter, compare, fork, list_runs, manage, rename, trash, write_tensorboard
from worldloom.universe import load


@pytest.fixture
def finished(start, save):
    """Make a run that ended at step 100 with the given score."""

    def finished(name, *changes, seed=0, score=1.0):
        writer = start(name, *changes, seed=seed)
        save(writer, 100, score=score, survival=10 * score)
        writer.close()
        return writer.run

    return finished


def test_the_list_shows_each_runs_state_and_names_what_it_cannot_read(cli, finished, start, tmp_path):
    finished("[red]old", score=2.5)
    start("live")
    (finished("broken").path / "run.json").write_text("{")
    (tmp_path / "runs" / "notes").mkdir()

    result = cli("runs", "list", tmp_path / "runs", "--json")
    listed = {
        run["name"]: (run["state"], run["steps"], run["mean_return"]) for run in json.loads(result.stdout)["runs"]
    }
    assert listed == {"[red]old": ("stopped", 100, 2.5), "live": ("training", None, None)}
    assert "broken" in result.stderr
    assert "[red]old" in cli("runs", "list", tmp_path / "runs").stdout
    assert "no runs" in cli("runs", "list", tmp_path / "nowhere").stdout


def test_compare_gives_mean_and_spread_over_seeds_and_the_differences(cli, finished, tmp_path):
    for seed, score in enumerate([1.0, 2.0, 6.0]):
        finished(f"base-{seed}", seed=seed, score=score)
    finished("other-pack", "bars.bars.energy.initial=0.5", score=9.0)

    base, other = json.loads(cli("runs", "compare", tmp_path / "runs", "--json").stdout)["groups"]
    assert base["mean_return"] == {"mean": 3, "deviation": pytest.approx(((4 + 1 + 9) / 2) ** 0.5), "count": 3}
    assert other["differences"] == [{"path": "bars.bars.energy.initial", "before": 1, "after": 0.5}]
    text = cli("runs", "compare", *sorted((tmp_path / "runs").iterdir())).stdout
    assert "3 ± 2.646" in text
    assert "energy initial 1 → 0.5" in text


def test_a_repeated_seed_or_a_live_edit_makes_a_group_of_its_own(finished):
    runs = [finished(name, seed=seed) for name, seed in zip("abcd", [0, 1, 1, 2], strict=True)]
    writer = RunWriter(runs[3])
    writer.add_pack(load(runs[3], ["bars.bars.energy.initial=0.5"]).source)
    writer.close()
    assert [[run.name for run in group] for group in compare.group_by_seed(runs)] == [["a", "b"], ["c"], ["d"]]


def test_a_band_reads_each_curve_at_the_others_steps():
    band = compare.band([(np.array([0, 10]), np.array([0.0, 10.0])), (np.array([0, 5, 20]), np.array([2.0, 9.0, 9.0]))])
    assert band.steps.tolist() == [0, 5, 10, 20]
    assert band.mean.tolist() == [1, 7, 9.5, 9]
    assert band.deviation == pytest.approx([2**0.5, 8**0.5, 0.5**0.5, 0])
    assert compare.band([]).mean.size == 0
    long = np.arange(10**5)
    assert compare.band([(long, long * 1.0), (long + 1, long * 1.0)]).steps[[0, -1]].tolist() == [0, 10**5]


def test_renaming_overwrites_nothing_and_stays_in_the_folder(cli, finished, tmp_path):
    run, taken = finished("one"), finished("two")
    for name in ("two", "../out", "a/b", "..", "", "a\nb"):
        cli("runs", "rename", run.path, name, status=1)
    cli("runs", "rename", run.path, "café 2.0")
    assert {found.name for found in list_runs(tmp_path / "runs")} == {"café 2.0", taken.name}
    assert Run.open(tmp_path / "runs" / "café 2.0").checkpoint().steps == 100
    assert not run.is_training
    assert not run.path.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only there can the trash be given a folder of the test's own")
def test_a_deleted_run_is_in_the_trash(cli, finished, tmp_path, monkeypatch):
    from send2trash import plat_other

    monkeypatch.setattr(manage, "send2trash", plat_other.send2trash)
    monkeypatch.setattr(plat_other, "XDG_DATA_HOME", bytes(tmp_path))
    monkeypatch.setattr(plat_other, "HOMETRASH_B", bytes(tmp_path / "Trash"))
    monkeypatch.setenv("HOME", str(tmp_path))
    run = finished("old")
    cli("runs", "delete", run.path, tmp_path / "pack", status=1)
    cli("runs", "delete", run.path)
    assert not run.path.exists()
    assert Run.open(tmp_path / "Trash" / "files" / "old").checkpoint().steps == 100


@pytest.mark.parametrize("action", [trash, lambda run: rename(run, "new")])
def test_a_run_that_is_training_stays_where_it_is(writer, action):
    with pytest.raises(WorldloomError, match="being trained"):
        action(writer.run)
    assert writer.run.is_training


def test_a_fork_has_the_history_up_to_its_checkpoint(cli, writer, save, tmp_path):
    run = writer.run
    for steps in (10, 20, 30, 40):
        writer.metrics.append(steps, {"loss": steps})
        writer.metrics.mark(steps, "stage", "Hard")
        save(writer, steps, pack_version=writer.add_pack(run.universe().source))

    exact = json.loads(cli("runs", "fork", run.path, "--checkpoint", 30, "--json").stdout)
    forked = Run.open(exact["path"])
    assert (exact["exact"], forked.path.parent, forked.manifest.forked_from) == (True, run.path.parent, (run.name, 30))
    assert [checkpoint.steps for checkpoint in forked.checkpoints()] == [10, 20, 30]
    assert forked.read_metrics()[0]["loss"][1].tolist() == [mark.step for mark in forked.read_marks()] == [10, 20, 30]
    assert forked.pack_versions() == [1, 2, 3, 4]
    assert "from its weights" in cli("runs", "fork", run.path, "--checkpoint", 10, "--out", tmp_path / "early").stdout
    for taken in (forked.path, run.path, run.path / "packs" / "9"):
        with pytest.raises(WorldloomError):
            fork(run, 20, taken)
    assert len(run.checkpoints()) == 4


def test_csv_has_every_point_exactly_and_no_formula(cli, writer, tmp_path):
    names = ["loss", 'ending/cold, "wet" é', "=1+1"]
    for step in range(300):
        writer.metrics.append(step, dict.fromkeys(names, -step / 7))
    assert "900 points" in cli("export", writer.run.path, "--csv", tmp_path / "all.csv").stdout
    with (tmp_path / "all.csv").open(encoding="utf-8", newline="") as file:
        rows = [(int(row["step"]), row["metric"], float(row["value"])) for row in csv.DictReader(file)]
    assert rows == [(step, name, -step / 7) for step in range(300) for name in [*names[:2], "'=1+1"]]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ([], 2),
        (["--csv", "a.csv", "--recording", 0], 2),
        (["--video", "a.gif", "--recording", 0, "--seed", 1], 2),
        (["--video", "a.gif", "--recording", 0], 1),
        (["--csv", "metrics.sqlite"], 1),
        (["--csv", "absent/a.csv"], 1),
    ],
)
def test_an_export_that_makes_no_sense_writes_nothing(cli, writer, monkeypatch, options, status):
    monkeypatch.chdir(writer.run.path)
    before = sorted(writer.run.path.iterdir())
    cli("export", ".", *options, status=status)
    assert sorted(writer.run.path.iterdir()) == before


def events(folder):
    read = EventAccumulator(str(folder), {"scalars": 0, "tensors": 0}).Reload()
    marks = [event.tensor_proto.string_val[0].decode().strip() for event in read.Tensors("marks/edit")]
    return [(event.step, event.value) for event in read.Scalars("ending/très")], marks


def test_event_files_follow_a_run_through_a_rewind_and_can_be_exported_again(cli, writer, save, tmp_path):
    writer.metrics.append(1, {"ending/très": 0.25})
    writer.mirror_to_tensorboard()
    writer.metrics.mark(1, "edit", "Bed *cost*")
    save(writer, 1)
    writer.metrics.append(2, {"ending/très": 0.5})
    assert events(writer.run.path / "tensorboard") == ([(1, 0.25), (2, 0.5)], ["Bed *cost*"])

    writer.rewind(writer.run.checkpoint(), 1)
    writer.metrics.append(3, {"ending/très": 0.75})
    for _ in range(2):
        cli("export", writer.run.path, "--tensorboard", tmp_path / "events")
    for folder in (writer.run.path / "tensorboard", tmp_path / "events"):
        assert events(folder) == ([(1, 0.25), (3, 0.75)], ["Bed *cost*"])


def test_without_the_extra_event_files_say_what_to_install(writer, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorboard", None)
    with pytest.raises(WorldloomError, match=r"worldloom\[tensorboard]"):
        write_tensorboard(writer.run, tmp_path / "events")
