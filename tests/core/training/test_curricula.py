from itertools import groupby

import numpy as np
import pytest
import torch

from worldloom import WorldloomError
from worldloom.training import Trainer, load_policy
from worldloom.training.curriculum import CurriculumState
from worldloom.training.episodes import FinishedEpisodes
from worldloom.universe import at_stage, check, load

LADDER = {"survival_advance_threshold": 0.7, "survival_retreat_threshold": 0.3, "max_steps_per_episode": 40}


@pytest.fixture
def pack(write_pack):
    def build(curriculum, **files):
        training = {"curriculum": curriculum, "population": {"num_agents": 16}, "training": {"batch_size": 128}}
        return write_pack(training=training, **files)

    return build


def train(trainer, steps):
    until = trainer.progress.steps + steps
    while trainer.progress.steps < until:
        for _ in range(20):
            next(trainer)


def stages_entered(trainer):
    return [mark.text for mark in trainer.run.read_marks() if mark.kind == "stage"]


def end_all(course, worlds, length, ending=1):
    everyone = np.arange(worlds)
    course.record(
        FinishedEpisodes(everyone, np.full(worlds, length), np.zeros(worlds), np.full(worlds, ending)), lifespan=100
    )


def test_townlets_thresholds_give_its_five_stages_and_the_last_drops_the_shaping(pack):
    shaping = {"drive_as_code": {"shaping": [{"type": "completion_bonus", "affordance": "Bed", "weight": 1}]}}
    universe = load(pack(LADDER, drive_as_code=shaping))

    assert [stage.difficulty for stage in universe.stages] == [0.2, 0.5, 0.8, 1, 1]
    assert "completion_bonus" in at_stage(universe, 4).reward_terms
    assert "completion_bonus" not in at_stage(universe, 5).reward_terms


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_the_adversarial_curriculum_advances_as_the_agent_learns(tmp_path, pack, algorithm):
    universe = load(pack(LADDER | {"entropy_gate": 0.9}, brain={"algorithm": algorithm}))
    with Trainer.start(universe, tmp_path / "run") as trainer:
        while trainer.progress.curriculum.stage < 5 and trainer.progress.steps < 100_000:
            train(trainer, 1000)

    assert stages_entered(trainer)[0] == "Moderate"
    assert stages_entered(trainer)[-1] == "Sparse reward"
    assert trainer.run.read_metrics()[0]["stage"][1][0] == 1


def test_it_retreats_from_a_stage_that_is_too_hard_unless_it_is_held(tmp_path, pack):
    frozen = {"optimizer": {"learning_rate": 1e-12}}
    with Trainer.start(load(pack(LADDER | {"max_steps_per_episode": 200}, brain=frozen)), tmp_path / "run") as trainer:
        trainer.force_stage(4)
        trainer.hold_stage()
        train(trainer, 8000)
        assert trainer.progress.curriculum.stage == 4
        assert trainer.progress.curriculum.retreat[0].met

        trainer.hold_stage(False)
        train(trainer, 1100)
        assert trainer.progress.curriculum.stage == 3


def test_a_static_difficulty_scales_depletion(tmp_path, pack):
    nowhere_to_sleep = {"affordances": []}
    with Trainer.start(load(pack({"difficulty": 0.5}, affordances=nowhere_to_sleep)), tmp_path / "run") as trainer:
        train(trainer, 1000)
        assert trainer.progress.mean_length == 32


def test_lessons_override_the_world_and_the_learner_and_resume_exactly(tmp_path, pack):
    second = {"affordances.affordances.Bed.position": [0, 2], "brain.optimizer.learning_rate": 0.01}
    stages = [
        {"name": "Rested", "advance": [{"metric": "steps", "above": 1000}]},
        {"name": "Moved", "overrides": second, "advance": [{"metric": "episodes", "above": 30}]},
        {"name": "Brief", "overrides": {"training.curriculum.max_steps_per_episode": 5}},
    ]
    universe = load(pack({"stages": stages}))
    with Trainer.start(universe, tmp_path / "whole") as whole:
        for _ in range(600):
            next(whole)
    Trainer.start(universe, tmp_path / "split").close()
    for _ in range(8):
        with Trainer.resume(tmp_path / "split") as split:
            for _ in range(75):
                next(split)

    assert stages_entered(whole) == stages_entered(split) == ["Moved", "Brief"]
    assert whole.progress.mean_length == 5
    assert [rate for rate, _ in groupby(whole.run.read_metrics()[0]["learning_rate"][1])] == [0.003, 0.01, 0.003]
    ours, theirs = (load_policy(trainer.run).network.state_dict() for trainer in (whole, split))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


def test_the_status_says_what_holds_the_stage_back(pack):
    universe = load(pack(LADDER | {"entropy_gate": 0.5, "min_steps_at_stage": 39}))
    course = CurriculumState(universe.stages, worlds=10)
    assert "judging survival needs 10 more of the episodes to end" in course.status(0.9).holding_back

    for _ in range(4):
        end_all(course, 10, length=92)
    status = course.status(entropy=0.58)

    assert [str(reading) for reading in status.advance] == [
        "survival 0.92 > 0.70",
        "entropy 0.58 < 0.50",
        "steps 40 > 39",
    ]
    assert status.holding_back == "Entropy is 0.58 and must be below 0.50."
    assert (course.next_stage(entropy=0.58), course.next_stage(entropy=0.4)) == (1, 2)


def test_what_holds_the_stage_back_says_whose_episodes_it_measures(pack):
    course = CurriculumState(load(pack(LADDER | {"min_steps_at_stage": 1})).stages, worlds=10)
    end_all(course, 10, length=50)

    in_training, evaluated = course.status(0.0), course.status(0.0, {"survival": 0.25})

    assert in_training.holding_back == "Survival in training is 0.50 of the lifespan and must be above 0.70."
    assert evaluated.holding_back == "Survival in evaluation is 0.25 of the lifespan and must be above 0.70."


def test_early_deaths_and_episodes_from_the_stage_before_do_not_force_a_retreat(pack):
    course = CurriculumState(load(pack(LADDER)).stages, worlds=10)
    course.start_stage(3, mid_episode=True)
    end_all(course, 10, length=5)
    for _ in range(20):
        end_all(course, 1, length=5)

    assert course.next_stage(None) == 3


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"bars.bars.enrgy.initial": 0.5}, 'no item "enrgy"'),
        ({"bars.bars.energy.initial": 2}, "initial must be at most 1"),
        ({"substrate.grid.width": 4}, "there are new inputs"),
        ({"training.population.num_agents": 2}, "a stage cannot change"),
    ],
)
def test_a_stage_that_cannot_be_played_is_reported_at_its_place(pack, overrides, message):
    (problem,) = check(pack({"stages": [{}, {"overrides": overrides}]})).diagnostics

    assert (problem.code, problem.file) == ("BAD_STAGE", "training.yaml")
    assert message in problem.message
    assert "overrides" in problem.excerpt or next(iter(overrides)) in problem.excerpt


def test_a_stage_that_does_not_exist_is_refused(tmp_path, pack):
    with Trainer.start(load(pack(LADDER)), tmp_path / "run") as trainer, pytest.raises(WorldloomError, match="has 5"):
        trainer.force_stage(6)
