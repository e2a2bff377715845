"""Training through simulated CUDA graphs, against the same training launched plainly."""

import numpy as np
import pytest
import torch

import toy_environments  # noqa: F401
from graph_simulator import simulated_graphs
from worldloom.agents.cuda_graphs import CudaGraphCache, graph_index, graph_scalar, on_host
from worldloom.agents.ppo.learner import PPO, PPOSettings
from worldloom.runs.demonstrations import Demonstration
from worldloom.training import Trainer
from worldloom.training.envs.host_to_device_env import HostToDeviceEnv
from worldloom.universe import load
from worldloom.worlds import open_world

CPU = torch.device("cpu")
SMALL = ["training.population.num_agents=8", "training.training.batch_size=16", "training.training.device=cpu"]
SMALL += ["brain.optimizer.adam_eps=0.001"]  # or Adam would magnify the rounding of numbers to 32 bits
SHORT = "training.curriculum.max_steps_per_episode=20"
PPO_ = ["brain.ppo.horizon=8"]
DQN_ = ["brain.algorithm=dqn", "brain.replay.capacity=200", "brain.q_learning.target_update_frequency=7"]
RECURRENT = ["brain.architecture={type: recurrent}", "training.training.sequence_length=4"]
FEW_SEQUENCES = "training.training.batch_size=4"
DECAY = "brain.optimizer.schedule={type: exponential, gamma: 0.98}"


def novelty(strategy):
    return [*PPO_, f"drive_as_code.drive_as_code.intrinsic={{strategy: {strategy}, base_weight: 1}}"]


CASES = {
    "ppo": ("village", [SHORT, *PPO_, DECAY]),
    "uneven batches": ("village", [*PPO_, "training.training.batch_size=20", "brain.ppo.target_kl=0.0001"]),
    "dropout": ("village", [*PPO_, "brain.architecture={feedforward: {hidden_layers: [8], dropout: 0.5}}"]),
    "sgd": ("village", [*PPO_, DECAY, "brain.optimizer.type=sgd"]),
    "rmsprop": ("village", [*PPO_, DECAY, "brain.optimizer.type=rmsprop"]),
    "recurrent ppo": ("village", [SHORT, *PPO_, *RECURRENT, FEW_SEQUENCES]),
    "continuous": ("gym:Pendulum-v1", [*PPO_, "brain.ppo.least_spread=0.5"]),
    "several choices": ("gym:toy/Locks-v0", novelty("icm")),
    "dqn": ("village", [SHORT, *DQN_, DECAY]),
    "prioritised": ("village", [SHORT, *DQN_, "brain.replay.prioritized=true", "training.training.max_episodes=99"]),
    "recurrent dqn": ("village", [SHORT, *DQN_, *RECURRENT, FEW_SEQUENCES]),
    **{strategy: ("village", [SHORT, *novelty(strategy)]) for strategy in ("adaptive_rnd", "icm", "count_based")},
}


@pytest.fixture(autouse=True)
def tensors_that_stay(monkeypatch):
    monkeypatch.setattr("worldloom.training.loop.CpuTensorEnv", lambda world: HostToDeviceEnv(world, CPU))


def trained(universe, folder, steps, edit=None, **options):
    with Trainer.start(universe, folder, **options) as trainer:
        trainer.take_notices()
        for goal in (steps // 2, steps):
            while trainer.progress.steps < goal:
                next(trainer)
            if edit:
                trainer.apply(load(trainer.universe.source, edit))
        assert trainer.take_notices() == []
    curves, _ = trainer.run.read_metrics()
    curves = {name: values for name, (_, values) in curves.items() if "second" not in name}
    return trainer.policy().state()["weights"], curves


def assert_graphs_change_nothing(universe, tmp_path, steps=640, **options):
    expected = trained(universe, tmp_path / "plain", steps, **options)
    with simulated_graphs() as replays:
        found = trained(universe, tmp_path / "replayed", steps, **options)

    torch.testing.assert_close(found, expected, rtol=2e-3, atol=2e-4)
    assert {"_select_actions", "_store", "_update"} <= {name.rpartition(".")[2] for name in replays}
    return replays


@pytest.mark.parametrize("case", CASES)
def test_replayed_training_ends_with_the_same_weights_and_curves(tmp_path, case):
    pack, overrides = CASES[case]

    replays = assert_graphs_change_nothing(load(pack, SMALL + overrides), tmp_path)

    assert ("ExplorationBonus._compute" in replays) == ("intrinsic" in overrides[-1])


def test_an_edit_reaches_work_that_is_replayed(tmp_path):
    edit = ["brain.ppo.entropy_weight=0.5", "brain.ppo.gamma=0.5", "brain.optimizer.type=sgd"]

    assert_graphs_change_nothing(load("village", SMALL + PPO_), tmp_path, edit=edit)


@pytest.mark.parametrize("network", [[], [*RECURRENT, FEW_SEQUENCES]], ids=["feedforward", "recurrent"])
def test_a_pupil_is_weaned_alike(tmp_path, write_pack, monkeypatch, network):
    monkeypatch.setattr("worldloom.agents.ppo.imitation_schedule._UPDATE_INTERVAL", 1)
    monkeypatch.setattr("worldloom.agents.ppo.imitation_schedule._PATIENCE", 0)
    universe, file = load(write_pack(), SMALL + PPO_ + network), tmp_path / "way.demonstration"
    Demonstration("way", universe.source, open_world(universe).get_state(), np.arange(11) % 4).write(file)

    assert_graphs_change_nothing(universe, tmp_path, 1600, teacher=True, demonstrations=[file])


def test_numbers_and_counts_follow_the_host():
    calls, rows = [], torch.zeros(6)

    def note_the_count():
        on_host(lambda: calls.append(None))
        rows[graph_index(lambda: len(calls) - 1)] = torch.ones(()) * graph_scalar(lambda: len(calls) / 2)

    with simulated_graphs() as replays:
        graphs = CudaGraphCache(CPU)
        for _ in range(6):
            graphs.run(note_the_count)

    assert rows.tolist() == [0.5, 1, 1.5, 2, 2.5, 3]
    assert len(replays) == 4


def test_work_that_cannot_be_captured_goes_on_plainly_with_one_notice():
    total = torch.zeros(())

    def add_and_read():
        return total.add_(1).item()

    with simulated_graphs() as replays:
        graphs = CudaGraphCache(CPU)
        results = [graphs.run(add_and_read) for _ in range(6)]

    assert (results, replays) == ([1, 2, 3, 4, 5, 6], [])
    assert ["add_and_read cannot be a CUDA graph" in notice for notice in graphs.take_notices()] == [True]
    assert graphs.take_notices() == []


def test_a_subclass_with_methods_of_its_own_is_replayed_only_if_it_says_so():
    class Retuned(PPO):
        settings_type = PPOSettings

    class Annealing(PPO):
        def learn(self):
            self.settings = self.settings.model_copy(update={"clip_range": 0.99 * self.settings.clip_range})
            super().learn()

    class Careful(PPO):
        capturable = True

        def uncertainty(self):
            return None

    class Mixin:
        def learn(self):
            super().learn()

    class Mixed(Mixin, PPO):
        pass

    assert [kind.capturable for kind in (Retuned, Annealing, Careful, Mixed)] == [True, False, True, False]
