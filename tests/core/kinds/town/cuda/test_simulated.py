"""The CUDA kernel and its env against the CPU's, under numba's simulator."""

import numpy as np
import pytest
import torch

from graph_simulator import captured_too, simulated_graphs
from worldloom import WorldloomError
from worldloom.kinds.town.cuda.batch import CudaTowns
from worldloom.kinds.town.cuda.self_test import compare_with_cpu
from worldloom.kinds.town.simulation.step import TownTask
from worldloom.training import Trainer
from worldloom.training.envs.cuda_env import CudaTensorEnv
from worldloom.training.envs.step_log import TRANSFER_STEPS
from worldloom.training.envs.tensor_env import CpuTensorEnv
from worldloom.universe import load
from worldloom.worlds import open_world

CPU = torch.device("cpu")
pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered")  # the random stream wraps around on purpose


def test_the_kernel_agrees_with_the_cpus_on_random_universes(simulated, random_universes):
    for universe in random_universes(4):
        compare_with_cpu(simulated, CPU, universe, worlds=3, steps=12)


@pytest.mark.parametrize("name", ["village", "maze", "night_shift", "foraging"])
def test_the_kernel_agrees_with_the_cpus_on_bundled_universes(simulated, name):
    compare_with_cpu(simulated, CPU, load(name), worlds=3, steps=12)


def test_a_trial_catches_a_kernel_that_forgets_to_reset(simulated):
    def forgetful(*arguments):
        launch = simulated(*arguments)
        return lambda task: task == TownTask.RESET or launch(task)

    with pytest.raises(WorldloomError, match="observations after resets differed from the CPU's"):
        compare_with_cpu(forgetful, CPU, load("village"), worlds=2)


@pytest.mark.parametrize("count", [1, 3])
def test_the_arena_gives_what_the_hosts_does_but_its_records_come_in_bundles(simulated, write_pack, count):
    modifier = {"bar": "energy", "ranges": [{"name": "any", "min": 0, "max": 1, "multiplier": 0.5}]}
    reward = {
        "drive_as_code": {
            "modifiers": {"tired": modifier},
            "intrinsic": {"strategy": "count_based", "base_weight": 1, "apply_modifiers": ["tired"]},
        }
    }
    universe = load(write_pack(drive_as_code=reward))
    assert universe.reward_factors
    host = CpuTensorEnv(open_world(universe, count, seed=4))
    env = cuda_env(open_world(universe, count, seed=4), simulated)
    expected, found, sizes = [], [], []

    for actions in torch.randint(5, (2 * TRANSFER_STEPS + 5, count), generator=torch.Generator().manual_seed(0)):
        theirs, ours = host.step(actions), env.step(actions)
        for name in ("rewards", "terminated", "ended", "factors"):
            assert torch.equal(getattr(ours, name), getattr(theirs, name))
        expected += map(as_lists, host.take_steps())
        found += map(as_lists, env.take_steps())
        sizes.append(len(found))
        host.reset_ended()
        env.reset_ended()
        assert torch.equal(env.observations, host.observations)
        assert torch.equal(env.action_mask, host.action_mask)
    found += map(as_lists, env.take_steps(flush=True))

    assert sizes == [0] * (2 * TRANSFER_STEPS - 1) + [TRANSFER_STEPS] * 6
    assert found == expected
    assert any(any(step["terminated"]) for step in found)
    assert list(env.take_steps(flush=True)) == []
    np.testing.assert_equal(env.world().get_state(), host.world().get_state())
    np.testing.assert_equal(env.world().observations, host.world().observations)


def test_a_run_that_moves_between_arenas_ends_as_one_that_stayed_on_the_host(simulated, write_pack, tmp_path):
    training = {"population": {"num_agents": 2}, "training": {"device": "cpu"}}
    universe = load(write_pack(training=training))

    def ending(trainer, steps):
        with trainer:
            while trainer.progress.steps < steps:
                next(trainer)
        return trainer.progress.episodes, trainer.policy().state()["weights"]

    expected = ending(Trainer.start(universe, tmp_path / "host"), 300)
    ending(Trainer.start(universe, tmp_path / "moved"), 100)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("worldloom.training.loop.make_cuda_env", lambda world, device: cuda_env(world, simulated))
        ending(Trainer.resume(tmp_path / "moved"), 200)
    found = ending(Trainer.resume(tmp_path / "moved"), 300)

    assert expected[0] > 5
    torch.testing.assert_close(found, expected, rtol=0, atol=0)


@pytest.mark.parametrize(
    "overrides",
    [
        [],
        ["brain.architecture={type: recurrent}", "training.training.sequence_length=2"],
        ["drive_as_code.drive_as_code.intrinsic={strategy: icm, base_weight: 1}"],
    ],
    ids=["plain", "recurrent", "novelty"],
)
def test_ppos_whole_step_as_one_graph_trains_as_the_host_does(simulated, write_pack, tmp_path, monkeypatch, overrides):
    training = {"population": {"num_agents": 2}, "training": {"device": "cpu", "batch_size": 6}}
    brain = {"ppo": {"horizon": 12}, "optimizer": {"adam_eps": 0.001}}
    universe = load(
        write_pack(training=training | {"curriculum": {"max_steps_per_episode": 17}}, brain=brain), overrides
    )

    def trained(name):
        with Trainer.start(universe, tmp_path / name) as trainer:
            while trainer.steps < 280:
                next(trainer)
        curves, _ = trainer.run.read_metrics()
        return trainer.policy().state()["weights"], {key: curves[key] for key in curves if "second" not in key}

    def simulated_env(world, device):
        return cuda_env(world, lambda *arguments: captured_too(simulated(*arguments)))

    expected = trained("host")
    monkeypatch.setattr("worldloom.training.loop.make_cuda_env", simulated_env)
    with simulated_graphs() as replays:
        found = trained("device")

    torch.testing.assert_close(found, expected, rtol=2e-3, atol=2e-4)
    assert set(replays) == {"TrainingLoop._step", "PPO._update"}
    assert replays.count("TrainingLoop._step") > 120


def cuda_env(world, kernel):
    return CudaTensorEnv(world, CudaTowns(world, CPU, kernel))


def as_lists(step):
    sums = {name: getattr(step.outcome, name).sum(0) for name in ("reward_terms", "factors")}
    arrays = {"actions": step.actions[:1], **vars(step.outcome), **sums}
    return {name: values.tolist() for name, values in arrays.items()}
