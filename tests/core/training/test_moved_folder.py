"""A run whose folder changes under its trainer."""

import os
import shutil

import pytest

from worldloom import WorldloomError
from worldloom.runs import Run
from worldloom.training import Budget, Trainer
from worldloom.universe import load

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows moves no folder that is in use")

RECORDED = [
    "training.population.num_agents=16",
    "training.recording={enabled: true, criteria: {periodic: {enabled: true, interval: 1}}}",
]


def train_to(trainer, steps):
    while not trainer.has_spent(Budget(steps=steps)):
        next(trainer)


def history(run):
    returns = run.read_metrics()[0]["return"][1].tolist()
    return returns, [episode.record for episode in run.recordings()], [each.steps for each in run.checkpoints()]


def test_a_run_that_is_moved_ends_as_one_that_stayed(write_pack, tmp_path):
    universe = load(write_pack(), RECORDED)
    with Trainer.start(universe, tmp_path / "still") as still:
        train_to(still, 4096)
    with Trainer.start(universe, tmp_path / "runs" / "a") as trainer:
        train_to(trainer, 1024)
        (tmp_path / "runs" / "a").rename(tmp_path / "runs" / "b")
        train_to(trainer, 2048)
        (tmp_path / "runs").rename(tmp_path / "older")
        train_to(trainer, 4096)

    assert not (tmp_path / "runs").exists()
    assert list((tmp_path / "older").iterdir()) == [trainer.run.path]
    assert history(Run.open(tmp_path / "older" / "b")) == history(still.run)


def test_a_run_that_is_deleted_stops_and_is_not_called_safe(write_pack, tmp_path):
    trainer = Trainer.start(load(write_pack(), RECORDED), tmp_path / "run")
    shutil.rmtree(tmp_path / "run")
    with pytest.raises(WorldloomError, match=r"was deleted.*in use$"), trainer:
        train_to(trainer, 4096)
    assert not (tmp_path / "run").exists()
