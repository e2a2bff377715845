"""The checkpoints that matter outlive edits, changes of stage and thinning."""

import numpy as np
import pytest

from worldloom.runs import CheckpointSummary, Run, checkpoints, fork
from worldloom.training import Budget, Trainer
from worldloom.universe import load

SMALL = ["training.population.num_agents=16", "training.training.batch_size=32"]
STAGES = (
    "training.curriculum={type: staged, stages: "
    "[{name: Easy, difficulty: 0.5, advance: [{metric: steps, above: 3000}]}, {name: Hard}]}"
)


def train_to(trainer, steps):
    while not trainer.has_spent(Budget(steps=steps)):
        next(trainer)


def edited(universe, initial):
    return load(universe.source, [f"bars.bars.energy.initial={initial}"])


def test_an_edit_leaves_a_checkpoint_its_score_and_pack_version(write_pack, tmp_path):
    with Trainer.start(universe := load(write_pack(), SMALL), tmp_path / "run") as trainer:
        train_to(trainer, 4096)
    before = trainer.run.checkpoint("best").summary
    assert before.score is not None

    for initial in (0.5, 0.75):
        with Trainer.resume(trainer.run) as trainer:
            trainer.apply(edited(universe, initial))
    after = trainer.run.checkpoint("best")
    assert (after.steps, after.summary.score, after.summary.pack_version) == (4096, before.score, 1)

    with Trainer.resume(fork(trainer.run, "best", tmp_path / "fork")) as forked:
        assert forked.universe.hash == edited(universe, 0.75).hash
        train_to(forked, 5120)
    assert [mark.step for mark in forked.run.read_marks()] == [4096, 4096]
    assert [each.summary.pack_version for each in forked.run.checkpoints()[-2:]] == [1, 3]


@pytest.mark.parametrize("forced", [False, True])
def test_the_policy_that_passed_a_stage_is_kept(write_pack, tmp_path, forced):
    with Trainer.start(load(write_pack(), [*SMALL, STAGES]), tmp_path / "run") as trainer:
        while trainer.stage == 1:
            next(trainer)
            if forced and trainer.progress.steps == 1600:
                trainer.force_stage(2)
        steps, weights = trainer.progress.steps, trainer.policy().network.state_dict()
        for _ in range(2 * checkpoints.MAX_CHECKPOINTS):
            train_to(trainer, trainer.progress.steps + 16)
            trainer.save()

    kept = Run.open(trainer.run).checkpoint(steps)
    assert (kept.summary.stage, kept.summary.passed_stage, kept.default_pack_and_stage.stage) == (1, True, 1)
    np.testing.assert_equal(kept.load("policy")["weights"], {name: each.numpy() for name, each in weights.items()})
    with Trainer.resume(fork(trainer.run, steps, tmp_path / "fork")) as forked:
        assert forked.stage == forked.run.checkpoint().default_pack_and_stage.stage == 2


def test_a_checkpoint_early_in_a_stage_claims_no_survival_from_the_stage_before(write_pack, tmp_path):
    with Trainer.start(load(write_pack(), [*SMALL, STAGES]), tmp_path / "run") as trainer:
        while trainer.stage == 1:
            next(trainer)
        train_to(trainer, trainer.steps + 16)
    passed, early = (checkpoint.summary for checkpoint in trainer.run.checkpoints()[-2:])
    assert (passed.stage, passed.survival is None, early.stage, early.survival) == (1, False, 2, None)


def save(folder, steps, **summary):
    checkpoints.write_checkpoint(folder, steps, CheckpointSummary(**summary), {"policy": {}})
    return [checkpoint.steps for checkpoint in checkpoints.list_checkpoints(folder)]


def test_the_highest_score_outlives_any_number_of_edits(tmp_path):
    for steps in range(40):
        kept = save(tmp_path, steps, score=100 if steps == 7 else steps, pack_version=1 + steps // 2)
    assert 7 in kept
    assert len(kept) == checkpoints.MAX_CHECKPOINTS


def test_each_of_many_stages_keeps_the_checkpoint_that_passed_it_last(tmp_path):
    for steps in range(60):
        stage = 1 + steps % 20
        kept = save(tmp_path, steps, stage=stage, next_stage=stage + 1)
    assert set(range(40, 60)) <= set(kept)
    assert len(kept) == 20 + checkpoints.MAX_CHECKPOINTS


def test_thinning_spares_a_file_that_the_user_put_in_a_checkpoint(tmp_path):
    for steps in range(40):
        kept = save(tmp_path, steps)
        (tmp_path / str(steps) / "notes.txt").write_text(str(steps))
    assert len(kept) == checkpoints.MAX_CHECKPOINTS
    assert sorted(int(file.read_text()) for file in tmp_path.glob("*/notes.txt")) == list(range(40))
    assert len(list(tmp_path.glob("*/policy.safetensors"))) == checkpoints.MAX_CHECKPOINTS
