"""Training on a real device, through the public `Trainer`: `pytest -m gpu`."""

import gc
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import EntryPoint
from threading import Barrier

import numpy as np
import pytest
import torch

from worldloom import WorldloomError, plugins
from worldloom.extend import PPO, PPOSettings
from worldloom.kinds.town.kind import TOWN
from worldloom.learners import BUILT_IN_LEARNERS
from worldloom.runs.demonstrations import Demonstration
from worldloom.training import Budget, Trainer, evaluate, load_policy, replay
from worldloom.training.envs.cuda_support import cpu_fallback_notice
from worldloom.universe import load
from worldloom.worlds import open_world
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.train.session import SessionPhase, TrainingSession
from worldloom_studio.models.train.setup import NewRun, RunSetup

SEARCH_ALGORITHMS = [name for name in BUILT_IN_LEARNERS if "zero" in name]
pytestmark = pytest.mark.gpu

WORLDS, BATCH, RATE = "training.population.num_agents", "training.training.batch_size", "brain.optimizer.learning_rate"
LIFESPAN = "training.curriculum.max_steps_per_episode"
SHORT_LIVES = f"{LIFESPAN}=20"
SMALL_PPO = [f"{WORLDS}=16", f"{BATCH}=64", "brain.ppo.horizon=8"]
SMALL_DQN = ["brain.algorithm=dqn", f"{WORLDS}=16", f"{BATCH}=32", "brain.replay.capacity=1000"]
SMALL_SEARCH = [
    f"{WORLDS}=8",
    f"{BATCH}=16",
    "brain.architecture={feedforward: {hidden_layers: [16, 16], layer_norm: true}}",
    "brain.search={simulations: 4, evaluation_episodes: 2, updates_per_step: 0.06}",
]
SEARCHED_PACKS = {
    "sampled-efficientzero": ("gym:Pendulum-v1", "gym.lifespan=9"),
    "stochastic-muzero": ("2048", "tiles.lifespan=9"),
    "efficientzero": ("gym:CartPole-v1", "gym.lifespan=9"),
}
NOVELTIES = ("rnd", "adaptive_rnd", "icm", "count_based")


def searching(algorithm):
    pack, *overrides = SEARCHED_PACKS.get(algorithm, ["tictactoe"])
    return pack, [f"brain.algorithm={algorithm}", *SMALL_SEARCH, *overrides], 200


def novelty(strategy):
    return f"drive_as_code.drive_as_code.intrinsic={{strategy: {strategy}, base_weight: 0.1}}"


RECIPES = {
    # name: the pack, its overrides, and steps that hold several updates
    "ppo": ("village", [*SMALL_PPO, SHORT_LIVES], 640),
    "ppo-recurrent": ("signpost", [f"{WORLDS}=8", f"{BATCH}=4", "brain.ppo.horizon=16", SHORT_LIVES], 512),
    "ppo-structured": ("tower", [*SMALL_PPO, "brain.architecture={type: structured}"], 640),
    "ppo-discrete-gym": ("gym:CartPole-v1", SMALL_PPO, 640),
    "ppo-continuous": ("gym:Pendulum-v1", [*SMALL_PPO, "gym.lifespan=20"], 640),
    "ppo-ragdoll": ("ragdoll", [*SMALL_PPO, "brain.ppo.evaluation_episodes=0"], 512),
    "ppo-sgd": ("village", [*SMALL_PPO, "brain.optimizer.type=sgd"], 640),
    "ppo-rmsprop": ("village", [*SMALL_PPO, "brain.optimizer.type=rmsprop"], 640),
    "dqn": ("village", [*SMALL_DQN, SHORT_LIVES, "brain.q_learning.target_update_frequency=10"], 640),
    "dqn-prioritised": ("village", [*SMALL_DQN, "brain.replay.prioritized=true"], 640),
    "dqn-recurrent": ("signpost", [*SMALL_DQN, f"{BATCH}=4", SHORT_LIVES], 640),
    "dqn-one-world": ("village", [*SMALL_DQN, f"{WORLDS}=1", f"{BATCH}=8", SHORT_LIVES], 150),
    "dqn-gym": ("gym:CartPole-v1", SMALL_DQN, 640),
    "dqn-rnd": ("village", [*SMALL_DQN, novelty("rnd")], 640),
    **{strategy: ("village", [*SMALL_PPO, SHORT_LIVES, novelty(strategy)], 640) for strategy in NOVELTIES},
    **{algorithm: searching(algorithm) for algorithm in SEARCH_ALGORITHMS},
    "alphazero-town": ("village", ["brain.algorithm=alphazero", *SMALL_SEARCH, SHORT_LIVES], 200),
    "teacher": ("first_steps", SMALL_PPO, 512),
}
FAMILIES = ["ppo", "ppo-recurrent", "ppo-continuous", "dqn", "dqn-prioritised", "rnd", "count_based", "teacher"]
FAMILIES += ["alphazero", "muzero"]


def start(name, folder, device, *more_overrides, **options):
    pack, overrides, _ = RECIPES[name]
    if pack == "ragdoll":
        pytest.importorskip("mujoco")
    universe = load(pack, [*overrides, *more_overrides])
    return Trainer.start(universe, folder, device=device, teacher=name == "teacher", **options)


def steps_of(name):
    return RECIPES[name][2]


def train(trainer, steps):
    """For that many more steps."""
    budget = Budget(steps=trainer.progress.steps + steps)
    while not trainer.has_spent(budget):
        next(trainer)


def weights_of(policy):
    """Only what gradients change, and not the statistics of the inputs."""
    return torch.nn.utils.parameters_to_vector(policy.network.parameters())


def assert_updates(trainer, steps, device):
    """In two stretches, since a learner's first calls are launched plainly and only later ones replay a graph."""
    for _ in range(2):
        before = weights_of(trainer.policy())
        train(trainer, steps)
        after = weights_of(trainer.policy())
        assert after.isfinite().all()
        assert not torch.equal(before, after)
    assert trainer.progress.device == device
    assert unexpected(trainer.take_notices()) == []


def unexpected(notices):
    """Those that the CPU would not give too, such as of a fallback."""
    return [notice for notice in notices if TOWN.teacher_field not in notice and "one world at a time" not in notice]


def curve(trainer, metric):
    return trainer.run.read_metrics()[0][metric][1]


@pytest.mark.parametrize("name", RECIPES)
def test_each_learner_makes_finite_updates_without_a_fallback(gpu, tmp_path, name):
    with start(name, tmp_path / "run", gpu.type) as trainer:
        assert_updates(trainer, steps_of(name), gpu.type)

    assert np.isfinite(curve(trainer, "loss")).all()
    if name.removeprefix("dqn-") in NOVELTIES:
        assert curve(trainer, "reward/novelty").min() > 0


def test_a_demonstration_is_imitated(gpu, tmp_path):
    universe = load("first_steps", SMALL_PPO)
    actions = np.full(8, universe.action_names.index("WAIT"))
    Demonstration("rest", universe.source, open_world(universe).get_state(), actions).write(
        file := tmp_path / "rest.demonstration"
    )
    with Trainer.start(universe, tmp_path / "run", device=gpu.type, demonstrations=[file]) as trainer:
        assert trainer.progress.teaching == "imitating"
        assert_updates(trainer, 1024, gpu.type)

    assert curve(trainer, "agreement").max() > 0.5


class A2CSettings(PPOSettings):
    def tuned_for(self, universe, *, on_gpu):
        return self.model_copy(update={"worlds": 64, "horizon": 8, "batch_size": 64 * 8, "epochs": 1, "gamma": 0.95})


class A2C(PPO):
    settings_type = A2CSettings


def test_a_subclass_like_the_example_plug_ins_trains(gpu, tmp_path, monkeypatch):
    entry_point = EntryPoint("a2c", f"{__name__}:A2C", "worldloom.learners")
    monkeypatch.setitem(plugins.installed_plugins("learners"), "a2c", entry_point)
    with Trainer.start(load("village"), tmp_path / "run", "a2c", device=gpu.type) as trainer:
        assert_updates(trainer, 4 * 64 * 8, gpu.type)

    assert trainer.run.manifest.settings["worlds"] == 64


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_the_village_is_learned_at_the_defaults(gpu, tmp_path, algorithm):
    village, most, steps, survival = load("village"), Budget(steps=50_000_000, seconds=60), 250_000, 0
    with Trainer.start(village, tmp_path / "run", algorithm, device=gpu.type) as trainer:
        while survival < 0.8 * village.lifespan and not trainer.has_spent(most):
            while not (trainer.has_spent(Budget(steps=steps)) or trainer.has_spent(most)):
                next(trainer)
            survival, steps = evaluate(village, trainer.policy(), 50).mean_length, steps * 3 // 2

        assert survival >= 0.8 * village.lifespan, trainer.progress
        assert (trainer.progress.device, trainer.take_notices()) == (gpu.type, [])


@pytest.mark.parametrize("name", ["ppo", "dqn", "rnd"])
def test_a_curriculum_changes_stage_and_the_new_rules_hold(gpu, tmp_path, name):
    brief, longer, longest = (f"overrides: {{{LIFESPAN}: {steps}}}" for steps in (4, 6, 8))
    brief += ", advance: [{metric: survival, above: 0}]"
    stages = f"training.curriculum.stages=[{{{brief}}}, {{{longer}}}, {{{longest}}}]"
    with start(name, tmp_path / "run", gpu.type, stages) as trainer:
        while trainer.stage == 1 and trainer.progress.steps < 20_000:
            train(trainer, 256)
        assert trainer.stage == 2

        trainer.force_stage(3)
        assert_updates(trainer, 1280, gpu.type)

        assert trainer.progress.mean_length == 8


@pytest.mark.parametrize("name", ["ppo", "dqn"])
def test_an_edit_of_the_rewards_and_the_learning_rate_takes_effect(gpu, tmp_path, name):
    with start(name, tmp_path / "run", gpu.type, "brain.averaged_updates=1") as trainer:
        assert_updates(trainer, 640, gpu.type)
        reward = "drive_as_code.drive_as_code.extrinsic={type: constant_base_with_shaped_bonus, base_reward: 30}"
        assert trainer.apply(load(trainer.universe.source, [f"{RATE}=1e-12", reward]))
        before = weights_of(trainer.policy())
        train(trainer, 2200)

        torch.testing.assert_close(weights_of(trainer.policy()), before, rtol=0, atol=1e-7)
    assert curve(trainer, "reward/extrinsic")[-1] == pytest.approx(30, rel=0.1)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("begins_on_the_gpu", [True, False], ids=["to the cpu", "to the gpu"])
def test_a_run_is_resumed_on_the_other_device(gpu, tmp_path, name, begins_on_the_gpu):
    first, second = (gpu.type, "cpu") if begins_on_the_gpu else ("cpu", gpu.type)
    with start(name, tmp_path / "run", first) as trainer:
        train(trainer, steps_of(name))
        for _ in range(3):  # into the middle of a round
            next(trainer)
        steps, weights = trainer.progress.steps, trainer.policy().state()["weights"]

    with Trainer.resume(tmp_path / "run", device=second) as trainer:
        assert trainer.progress.steps == steps
        torch.testing.assert_close(trainer.policy().state()["weights"], weights, rtol=0, atol=0)
        assert_updates(trainer, steps_of(name) // 2, second)


@pytest.mark.parametrize("name", ["ppo", "dqn"])
def test_recordings_replay_with_the_recorded_ending_and_return(gpu, tmp_path, name):
    recording = "training.recording={enabled: true, criteria: {periodic: {enabled: true, interval: 1}}}"
    with start(name, tmp_path / "run", gpu.type, recording, f"{LIFESPAN}=50") as trainer:
        train(trainer, 16 * 210)

    records = [episode.record for episode in trainer.run.recordings()]
    assert [record.number for record in records[:4]] == [0, 1, 2, 3]
    for record in records:
        scenes = list(replay(trainer.run, record.number))
        assert (len(scenes) - 1, scenes[-1].ending) == (record.length, record.ending)
        assert sum(scene.reward for scene in scenes) == pytest.approx(record.total_reward, rel=1e-4, abs=1e-4)


WIDE = [f"{WORLDS}=4096", "brain.architecture={feedforward: {hidden_layers: [1024]}}", SHORT_LIVES]
HUNGRY = {
    "ppo": [*WIDE, "brain.ppo.horizon=8"],
    "dqn": [*WIDE, "brain.algorithm=dqn", "brain.replay.capacity=131072"],
}
HUGE_BATCH = f"{BATCH}=32768"
"""Its activations take 128 MiB for each layer."""


@contextmanager
def little_memory(gpu):
    """Let this process take only 4 MiB more of the GPU than it is using."""
    # This sets the kernel up while there is room.
    assert cpu_fallback_notice(load("village"), torch.device(gpu.type)) is None
    gc.collect()
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved(gpu) + 4 * 2**20
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.get_device_properties(gpu).total_memory, gpu)
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0, gpu)


def ends_in_advice():
    return pytest.raises(WorldloomError, match=r"(?s)ran out of memory.*lower num_agents")


@pytest.mark.parametrize("name", HUNGRY)
def test_running_out_of_memory_at_the_start_gives_advice_and_leaves_no_run(gpu, tmp_path, name):
    universe = load("village", [*HUNGRY[name], f"{WORLDS}=65536", f"{BATCH}=4096"])
    with little_memory(gpu), ends_in_advice():
        Trainer.start(universe, tmp_path / "run", device=gpu.type).close()

    with start(name, tmp_path / "run", gpu.type) as trainer:
        assert_updates(trainer, steps_of(name), gpu.type)


@pytest.mark.parametrize("name", HUNGRY)
def test_running_out_of_memory_in_the_middle_gives_advice_and_the_run_resumes(gpu, tmp_path, name):
    universe, one_round = load("village", [*HUNGRY[name], f"{BATCH}=2048"]), 8 * 4096
    trainer = Trainer.start(universe, tmp_path / "run", device=gpu.type)
    train(trainer, 2 * one_round)
    trainer.apply(load(universe.source, [HUGE_BATCH]))  # A learner in its stride may need no new memory at all.
    saved = trainer.progress.steps

    with little_memory(gpu), ends_in_advice(), trainer:
        train(trainer, 4 * one_round)

    with Trainer.resume(tmp_path / "run", device=gpu.type) as resumed:
        assert resumed.progress.steps >= saved
        assert_updates(resumed, one_round, gpu.type)


@pytest.mark.parametrize("name", ["ppo", "ppo-recurrent", "dqn", "rnd", "muzero"])
def test_a_trainer_moves_between_threads(gpu, tmp_path, name):
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        with one.submit(start, name, tmp_path / "run", gpu.type).result() as trainer:
            one.submit(next, trainer).result()
            other.submit(train, trainer, steps_of(name)).result()
            one.submit(assert_updates, trainer, steps_of(name) // 2, gpu.type).result()
            weights = weights_of(trainer.policy())

        assert torch.equal(weights_of(load_policy(trainer.run)), weights)


@pytest.mark.parametrize("names", [("ppo", "ppo"), ("ppo-recurrent", "dqn"), ("rnd", "muzero")], ids=" and ".join)
def test_two_trainers_work_on_two_threads_at_once(gpu, tmp_path, names):
    both_began = Barrier(2, timeout=300)

    def work(seed, name):
        both_began.wait()
        with start(name, tmp_path / str(seed), gpu.type, seed=seed) as trainer:
            assert_updates(trainer, steps_of(name), gpu.type)
        return trainer.progress.steps

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(work, (0, 1), names)) == [2 * steps_of(name) for name in names]


@pytest.mark.parametrize("name", ["ppo", "dqn"])
def test_the_studio_pauses_steps_edits_and_resumes_on_its_worker_thread(gpu, tmp_path, name):
    universe, setup = load(*RECIPES[name][:2]), RunSetup(device=gpu.type)
    edited, loaded_engine = load(universe.source, [f"{RATE}=0.002"]), Job(each for each in ())

    def wait_until(condition):
        deadline = time.monotonic() + 300
        while not (session.snapshot and session.snapshot.progress and condition(session.snapshot)):
            assert session.job.error is None
            assert not [notice for notice in notices() if notice.is_error]
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return session.snapshot

    def notices():
        given.extend(session.take_notices())
        return given

    def stop():
        session.stop()
        assert session.job.wait(60)
        assert session.job.error is None

    given, session = [], TrainingSession(universe, NewRun(tmp_path, tmp_path), setup, loaded_engine)
    try:
        session.train(1024)
        first = wait_until(lambda seen: seen.progress.steps == 1024 and session.phase is SessionPhase.PAUSED)
        session.step()
        stepped = wait_until(lambda seen: seen.progress.steps > 1024)
        session.apply(edited)
        session.train()
        wait_until(lambda seen: seen.progress.steps > stepped.progress.steps + 2048)
        session.pause()
    finally:
        stop()
    notices()
    stopped, session = session.snapshot, TrainingSession(edited, session.run, setup, loaded_engine)
    try:
        session.train(1024)
        last = wait_until(lambda seen: seen.progress.steps == stopped.progress.steps + 1024)
    finally:
        stop()

    weights = [weights_of(seen.policy) for seen in (first, stepped, stopped, last)]
    assert len(torch.stack(weights).unique(dim=0)) == 4
    assert weights[-1].isfinite().all()
    assert last.progress.device == gpu.type
    assert last.run.read_metrics()[0]["learning_rate"][1][-1] == pytest.approx(0.002)
    assert [notice.text.split(" at step")[0] for notice in notices()] == ["Applied"]


def test_edits_give_the_memory_of_their_old_graphs_back(gpu, tmp_path):
    sizes, reserved = ["training.population.num_agents=4096", "training.training.batch_size=32768"], []
    with Trainer.start(load("village", [*sizes, "brain.ppo.horizon=8"]), tmp_path / "run", device=gpu.type) as trainer:
        for edit in range(1, 9):
            trainer.apply(load(trainer.universe.source, [f"brain.ppo.clip_range={edit / 10}"]))
            while not trainer.has_spent(Budget(steps=edit * 5 * 32768)):
                next(trainer)
            reserved.append(torch.cuda.memory_reserved())

    assert reserved[-1] < 1.5 * reserved[1]
