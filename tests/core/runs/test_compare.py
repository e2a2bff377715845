import json

import pytest

from worldloom.runs import Manifest, Run, RunWriter, compare
from worldloom.training import Trainer
from worldloom.universe import load


@pytest.fixture
def ended(tmp_path, write_pack, save):
    def ended(seed, steps=1000, seconds=0.0, algorithm="ppo", **settings):
        pack = load(write_pack())
        manifest = Manifest(pack="pack", pack_hash="0", algorithm=algorithm, seed=seed, threads=1, settings=settings)
        writer = RunWriter.create(tmp_path / "runs" / str(seed), manifest, pack.source)
        save(writer, steps, score=1.0, seconds=seconds)
        writer.close()
        return writer.run

    return ended


def seeds(runs):
    return [[run.seed for run in group] for group in compare.group_by_seed(runs)]


def test_only_runs_of_about_one_length_are_seeds_of_each_other(ended):
    assert seeds([ended(0, 1024), ended(1, 30016), ended(2, 1100), ended(3, 1200)]) == [[0, 2], [1], [3]]
    assert seeds([ended(4, 1000, 20.0), ended(5, 1300, 20.1), ended(6, 3000, 20.0)]) == [[4, 5], [6]]


def test_worlds_that_may_grow_are_another_setting_and_an_absent_one_is_not(ended):
    runs = [ended(0), ended(1, max_worlds=None), ended(2, max_worlds=None), ended(3, max_worlds=16384)]
    assert seeds(runs) == [[0, 1, 2], [3]]


def test_settings_that_differ_by_default_are_shown_and_the_return_is_named(cli, ended, tmp_path):
    runs = [
        ended(0, gamma=0.997, optimizer={"learning_rate": 0.003}, horizon=64),
        ended(1, algorithm="muzero", gamma=0.99, optimizer={"learning_rate": 0.003}, evaluation_episodes=8),
    ]
    first, second = json.loads(cli("runs", "compare", *(run.path for run in runs), "--json").stdout)["groups"]
    assert second["settings"] == [{"path": "gamma", "before": 0.997, "after": 0.99}]
    assert (first["return_from"], second["return_from"]) == ("training", "evaluation")
    listed = cli("runs", "list", tmp_path / "runs").stdout.splitlines()
    assert {line.split()[0]: line.split()[-2] for line in listed[1:3]} == {"0": "training", "1": "evaluation"}
    text = cli("runs", "compare", *(run.path for run in runs)).stdout
    assert "setting gamma 0.997 → 0.99" in text
    assert "last training episodes" in text


def test_forced_and_held_stages_are_not_pooled_with_free_ones(cli, tmp_path, write_pack):
    training = {"population": {"num_agents": 2}, "curriculum": {"stages": [{"name": "Easy"}, {"name": "Hard"}]}}
    universe, runs = load(write_pack(training=training)), []
    for seed, (stage, held) in enumerate([(1, False), (2, False), (1, True), (2, False), (1, False)]):
        with Trainer.start(universe, tmp_path / "runs" / str(seed), seed=seed) as trainer:
            next(trainer)
            trainer.force_stage(stage)
            trainer.hold_stage(held)
        with Trainer.resume(trainer.run) as trainer:
            next(trainer)
        runs.append(trainer.run)
    assert seeds(runs) == [[0, 4], [1, 3], [2]]
    text = cli("runs", "compare", tmp_path / "runs").stdout
    assert 'stage "Hard" forced at step 2' in text
    assert "stage held at step 2" in text


def test_a_run_from_before_the_settings_for_a_gpu_is_a_seed_of_one_on_a_cpu(ended):
    runs = [
        ended(0, gamma=0.9),
        ended(1, gamma=0.9, tuned_for_gpu=True),
        ended(2, gamma=0.9, tuned_for_gpu=False, max_worlds=None),
    ]
    runs[0].manifest.model_copy(update={"format": 1}).write(runs[0].path / "run.json")
    runs[0] = Run.open(runs[0].path)
    assert seeds(runs) == [[0, 2], [1]]
