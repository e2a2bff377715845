"""What each release stored opens, plays, replays and resumes as it did then."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import worldloom
from promises.keep_samples import play_of, readings, replays_of, run_in, weights_after_more_steps
from promises.recipes import RECIPES, sample_learner_installed, train_to
from promises.stored_keys import leaves, needing_mujoco
from worldloom.learners import BUILT_IN_LEARNERS
from worldloom.migrations import FORMAT
from worldloom.runs.storage.state_io import read_tree, write_tree
from worldloom.sweeps import Sweep
from worldloom.training import Trainer
from worldloom.universe.schema import base

SAMPLES = Path(__file__).with_name("samples")

DRAWS_OTHER_BATCHES = {"format-1/dqn-dueling-rnd", "format-1/gumbel-muzero-town"}
"""Uniform replay turns its random numbers into rows in another way than it did, so these learn other weights."""


@pytest.fixture(params=sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def sample(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "sample", ignore=shutil.ignore_patterns("*.tar.xz"))


@pytest.fixture(
    params=needing_mujoco(f"{path.parent.name}/{Path(path.stem).stem}" for path in sorted(SAMPLES.glob("*/*.tar.xz")))
)
def recipe(request, tmp_path):
    """A recipe's name, its unpacked folder, and what the release that stored it made of it."""
    shutil.unpack_archive(SAMPLES / f"{request.param}.tar.xz", tmp_path, filter="data")
    with sample_learner_installed():
        yield request.param, tmp_path, json.loads((tmp_path / "readings.json").read_text())


def close_to(numbers):
    """Another processor may round differently."""
    return pytest.approx(numbers, rel=1e-4, abs=1e-4)


def values_in(tree):
    return Counter(
        (leaf.shape, leaf.tobytes()) if isinstance(leaf, np.ndarray) else repr(leaf) for leaf in leaves(tree).values()
    )


def test_the_newest_formats_have_samples():
    assert (SAMPLES / f"format-{max(base.PACK_FORMAT_VERSION, FORMAT)}").is_dir()


def test_the_recipes_cover_every_learner():
    asked = {override for _, overrides in RECIPES.values() for override in overrides}
    assert {f"brain.algorithm={name}" for name in BUILT_IN_LEARNERS} <= asked


def test_stored_files_read_as_they_did(sample):
    stored = json.loads((sample / "readings.json").read_text())
    assert stored["recordings"]
    assert readings(sample) == stored


def test_a_stored_sweep_reports_and_its_run_trains_on(cli, sample):
    (run,) = json.loads(cli("sweep", "--resume", sample / "sweep", "--json").stdout)["runs"]
    resumed = cli("train", "--resume", run, "--steps", 1024, "--json")
    assert json.loads(resumed.stdout)["steps"] == 1024
    assert "lost" not in resumed.stderr


def test_a_stored_population_keeps_its_scores_and_who_copied_whom(tmp_path):
    shutil.unpack_archive(SAMPLES / "format-1" / "population.tar.xz", tmp_path, filter="data")
    stored = json.loads((tmp_path / "sweep" / "sweep.json").read_text())
    (sweep := Sweep.open(tmp_path / "sweep")).save()
    assert sweep.is_finished
    assert [member.copied for member in sweep.runs] == [{}, {1: "pack-3"}, {}]
    saved = leaves(json.loads((tmp_path / "sweep" / "sweep.json").read_text()))
    assert {key: saved[key] for key in leaves(stored)} == leaves(stored)


def test_a_stored_run_and_its_export_act_and_replay_as_they_did(recipe):
    _, folder, then = recipe
    universe = (run := run_in(folder)).universe()
    for source in (run, folder / "policy.safetensors"):
        assert play_of(worldloom.load_policy(source), universe) == close_to(then["play"])
    assert then["replays"]
    assert replays_of(run) == {number: close_to(moments) for number, moments in then["replays"].items()}


def test_a_stored_run_resumes_with_all_of_its_state(recipe):
    name, folder, then = recipe
    checkpoint = (run := run_in(folder)).checkpoint()
    migrated = checkpoint.load("training")
    assert not values_in(read_tree(checkpoint.file("training"))) - values_in(migrated), "a migration dropped these"

    with Trainer.resume(run) as trainer:
        assert not trainer.take_notices()
        trainer.save()
        saved_again = leaves(run.checkpoint().load("training"))
        weights = weights_after_more_steps(trainer)

    for key, value in leaves(migrated).items():
        if key.startswith("learner/rollout/") and key != "learner/rollout/steps":  # Format 1 has unused rows too.
            assert value is None or np.array_equal(saved_again[key], value[: len(saved_again[key])]), key
        elif key == "stats/seconds":
            assert saved_again[key] >= value
        else:
            np.testing.assert_equal(saved_again[key], value, err_msg=key)
    if name not in DRAWS_OTHER_BATCHES:
        assert weights == close_to(then["weights"])
    later = {number: moments for number, moments in replays_of(run).items() if number not in then["replays"]}
    assert name in DRAWS_OTHER_BATCHES or later == {number: close_to(each) for number, each in then["later"].items()}


def test_the_curves_of_renamed_layers_go_on_in_a_resumed_run(tmp_path):
    shutil.unpack_archive(SAMPLES / "format-1" / "stochastic-muzero-town.tar.xz", tmp_path, filter="data")
    stored = (run := run_in(tmp_path)).read_metrics()[0]
    with Trainer.resume(run) as trainer:
        train_to(trainer.steps + 256, trainer)
    resumed, name = run.read_metrics()[0], "gradient_norm/dynamics.chance_step.hidden"
    assert {key for key in resumed if "dynamics." in key} == {key for key in stored if "dynamics." in key}
    assert len(resumed[name][0]) > len(stored[name][0]) > 0


def test_a_stored_checkpoint_that_lacks_an_entry_is_damaged_and_its_weights_go_on(tmp_path):
    shutil.unpack_archive(SAMPLES / "format-1" / "ppo-continuous.tar.xz", tmp_path, filter="data")
    checkpoint = (run := run_in(tmp_path)).checkpoint()
    tree = read_tree(checkpoint.file("training"))
    del tree["course"]
    write_tree(checkpoint.file("training"), tree)
    with pytest.raises(worldloom.WorldloomError, match=r"training\.safetensors is damaged"):
        checkpoint.load("training")
    with Trainer.resume(run) as trainer:
        assert "no usable training state" in trainer.take_notices()[0]
