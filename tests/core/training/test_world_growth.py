"""Worlds that multiply as a run goes on, as they do on a GPU. Here the CPU is given that GPU's settings."""

import numpy as np
import pytest
import torch

from worldloom.agents.ppo.learner import PPO, PPOSettings
from worldloom.training import Trainer, replay
from worldloom.training.devices import world_growth
from worldloom.training.hyperparameters import Hyperparameters, OverriddenPack, initial_settings
from worldloom.training.loop import TrainingLoop
from worldloom.training.run_config import configure_run
from worldloom.universe import load

RECURRENT = ["brain.architecture={type: recurrent}", "training.training.sequence_length=4"]
NOVELTY = ["drive_as_code.drive_as_code.intrinsic={strategy: icm, base_weight: 1}"]


@pytest.fixture
def small_and_growing(monkeypatch):
    """From 2 worlds to 8 after 80 steps, and to 32 after 320."""
    sizes = {"worlds": 2, "max_worlds": 40, "batch_size": 8, "horizon": 8}
    monkeypatch.setattr(PPOSettings, "tuned_for", lambda self, universe, on_gpu: self.model_copy(update=sizes))
    monkeypatch.setattr(world_growth, "_STEPS_PER_WORLD", 40)


def train_to(trainer, steps):
    """Returns each number of worlds that stepped together."""
    counts = []
    while (before := trainer.steps) < steps or not trainer.is_between_rollouts:
        next(trainer)
        counts.append(trainer.steps - before)
    return sorted(set(counts) - {0})


@pytest.mark.parametrize("overrides", [[], RECURRENT, NOVELTY], ids=["plain", "recurrent", "novelty"])
def test_a_run_that_is_resumed_between_growths_ends_as_an_unbroken_one(small_and_growing, tmp_path, overrides):
    universe = load("village", overrides)
    with Trainer.start(universe, tmp_path / "whole") as whole:
        assert train_to(whole, 2000) == [2, 8, 32]
    with Trainer.start(universe, tmp_path / "split") as split:
        for _ in range(75):
            next(split)
    with Trainer.resume(tmp_path / "split") as split:
        assert train_to(split, 2000) == [8, 32]

    assert split.progress.episodes == whole.progress.episodes > 0
    torch.testing.assert_close(split.policy().state()["weights"], whole.policy().state()["weights"], rtol=0, atol=0)


def test_new_worlds_go_on_with_the_old_ones_episodes_and_weights_but_have_their_own_chance(small_and_growing):
    plan = configure_run(load("village"), None)
    loop = TrainingLoop(plan.setup, plan.universe)
    while loop.stats.steps < 32 or not loop.learner.is_between_rollouts:
        loop.advance()

    larger = loop.with_more_worlds()

    before, after = loop.world().get_state(), larger.world().get_state()
    np.testing.assert_equal(larger.world().observations, np.tile(loop.world().observations, (4, 1)))
    assert after["agents.key"][:2].tolist() == before["agents.key"].tolist()
    assert len(set(after["agents.key"].tolist())) == 8
    assert (larger.stats.steps, larger.learner.settings.batch_size) == (32, 32)
    torch.testing.assert_close(*(each.learner.policy().state()["weights"] for each in (larger, loop)), rtol=0, atol=0)


def test_a_recording_that_spans_a_growth_replays_whole(small_and_growing, tmp_path):
    recorded = ["training.recording={enabled: true, criteria: {periodic: {enabled: true, interval: 1}}}"]
    with Trainer.start(load("village", recorded), tmp_path / "run") as trainer:
        train_to(trainer, 3000)

    records = [episode.record for episode in trainer.run.recordings()]
    assert len(records[0].segments) + len(records[1].segments) > 2
    for record in records:
        scenes = list(replay(trainer.run, record.number))
        assert (len(scenes) - 1, scenes[-1].ending) == (record.length, record.ending)


def test_a_batch_size_that_is_edited_in_counts_as_it_is_and_ends_the_growth(small_and_growing):
    tuning = configure_run(load("village"), None).setup.hyperparameters

    settings = tuning.settings(load("village", ["training.training.batch_size=20"]), worlds=8)

    assert (settings.worlds, settings.batch_size, settings.max_worlds) == (8, 20, None)


@pytest.mark.parametrize("size", ["training.population.num_agents=256", "training.training.batch_size=1024"])
@pytest.mark.parametrize("own_learner", ["ppo", "dqn"])
def test_sizes_that_the_user_gives_never_grow(write_pack, size, own_learner):
    pack = write_pack(brain={"algorithm": own_learner})

    def max_worlds(*overrides):
        return initial_settings(
            "ppo", load(pack, overrides), OverriddenPack(pack, overrides), None, on_gpu=True
        ).max_worlds

    assert (max_worlds(), max_worlds(size)) == (16_384, None)


def test_a_large_observation_bounds_the_growth(write_pack):
    universe = load(write_pack(substrate={"type": "grid", "grid": {"width": 40, "height": 40}}))

    assert 1024 <= PPOSettings.for_pack(universe, on_gpu=True).max_worlds <= 4096


def test_an_edit_to_the_cpus_default_reaches_a_run_with_the_gpus():
    village, usual = load("village"), PPOSettings().entropy_weight
    tuning = Hyperparameters(PPO, village, PPOSettings.for_pack(village, on_gpu=True).model_dump())

    edited = tuning.settings(load("village", [f"brain.ppo.entropy_weight={usual}"]))

    assert tuning.settings(village).entropy_weight != usual
    assert edited == tuning.settings(village).model_copy(update={"entropy_weight": usual})


def test_copies_of_worlds_add_no_episodes_to_a_stage_and_settle_no_score(small_and_growing, write_pack):
    stages = [{"name": "a", "advance": [{"metric": "episodes", "above": 9999}]}, {"name": "b"}]
    plan = configure_run(load(write_pack(training={"curriculum": {"stages": stages}})), None)
    loop = TrainingLoop(plan.setup, plan.universe, worlds=128)
    loop.stats.mark_window_stale()

    larger = loop.with_more_worlds()
    while not larger.stats.is_settled or not larger.learner.is_between_rollouts:
        larger.advance()

    assert larger.stats.episodes >= 512
    assert larger.with_more_worlds().curriculum_status().advance[0].value == larger.stats.episodes


def test_without_the_memory_to_grow_a_run_goes_on_as_it_is(small_and_growing, tmp_path, monkeypatch):
    def exhaust(*states):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(world_growth, "grow_state", exhaust)
    with Trainer.start(load("village"), tmp_path / "run") as trainer:
        assert train_to(trainer, 400) == [2]
        assert trainer.take_notices() == ["There is no memory for 8 worlds, so training goes on with fewer."]


def test_the_number_that_a_growing_run_began_with_cannot_be_edited_in(small_and_growing):
    tuning = configure_run(load("village"), None).setup.hyperparameters

    refusals = tuning.forbidden_changes(load("village", ["training.population.num_agents=2"]))

    assert refusals == ["num_agents cannot change during a run"]
