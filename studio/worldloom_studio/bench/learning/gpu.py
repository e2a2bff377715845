"""Benchmarks of training on an NVIDIA GPU. They measure wall-clock time, saving included, not CPU time."""

import math
import statistics
import time
from collections.abc import Callable, Sequence

import torch

from worldloom.training import Trainer, evaluate
from worldloom.training.envs.cuda_support import cpu_fallback_notice, make_cuda_env
from worldloom.training.run_config import configure_run
from worldloom.universe import PackError, Universe, load
from worldloom.universe.schema.learners import learner_schema
from worldloom.worlds import open_world
from worldloom_studio.bench.scratch_runs import SEEDS, scratch_trainer
from worldloom_studio.models.benchmark.measurement import BenchmarkSkipped, Measurement, Measurements

_WORLDS = 65_536
_EPISODES = 500
_GROWTH_STEPS = 10_000_000
"""The steps after which PPO's number of worlds has stopped growing."""


def _layers_override(*widths: int) -> str:
    return f"brain.architecture={{feedforward: {{hidden_layers: {list(widths)}}}}}"


def _worlds_override(count: int) -> str:
    return f"training.population.num_agents={count}"


WORKLOADS: dict[str, tuple[str, str, Sequence[str]]] = {
    "town, PPO": ("village", "ppo", ()),
    "town, PPO in 1 world": ("village", "ppo", [_worlds_override(1), "training.training.batch_size=64"]),
    "town, PPO in 16 worlds": ("village", "ppo", [_worlds_override(16)]),
    "town, recurrent PPO": ("signpost", "ppo", ()),
    "town, DQN": ("village", "dqn", ()),
    "town, DQN in 1 world": ("village", "dqn", [_worlds_override(1), "training.training.batch_size=64"]),
    "town, teacher": ("village", "teacher", ()),
    "town, AlphaZero": ("village", "alphazero", ()),
    "town, MuZero": ("village", "muzero", ()),
    "tictactoe, AlphaZero": ("tictactoe", "alphazero", ()),
    "tictactoe, MuZero": ("tictactoe", "muzero", ()),
    "gomoku, AlphaZero": ("gomoku", "alphazero", ()),
    "connect4, MuZero": ("connect4", "muzero", ()),
    "2048, PPO": ("2048", "ppo", ()),
    "2048, DQN": ("2048", "dqn", ()),
    "2048, Stochastic MuZero": ("2048", "stochastic-muzero", ()),
    "CartPole, PPO": ("gym:CartPole-v1", "ppo", ()),
    "CartPole, DQN": ("gym:CartPole-v1", "dqn", ()),
    "CartPole, MuZero": ("gym:CartPole-v1", "muzero", ()),
    "HalfCheetah, PPO": ("gym:HalfCheetah-v5", "ppo", ()),
    "HalfCheetah, PPO with two layers of 512": ("gym:HalfCheetah-v5", "ppo", [_layers_override(512, 512)]),
    "ragdoll, PPO": ("ragdoll", "ppo", ()),
}
"""Each workload's pack, its learner or "teacher", and its overrides."""


def speed(pack: str) -> Measurements:
    _require_gpu()
    universe, gpu_name = load(pack), torch.cuda.get_device_name()
    yield _simulation_speed(universe)
    for name, widths, target in (("two layers of 64", (64, 64), 20e6), ("two layers of 340", (340, 340), 12e6)):
        sized = load(pack, ["brain.algorithm=ppo", _layers_override(*widths)])
        with scratch_trainer(sized, None, 0, device="cuda") as trainer:
            _train(trainer, seconds=10, steps=_GROWTH_STEPS)
            _train(trainer, seconds=0.5)
            yield Measurement(f"PPO on {gpu_name}, {name}", _train(trainer, seconds=3), "steps/s", at_least=target)
    for seed in SEEDS:
        with scratch_trainer(universe, "ppo", seed, device="cuda") as trainer:
            _train(trainer, seconds=5)
            survival = evaluate(universe, trainer.policy(), _EPISODES).mean_length
        unit = f"of {universe.lifespan} steps"
        yield Measurement(f"survival after 5 s, seed {seed}", survival, unit, at_least=0.96 * universe.lifespan)


def village(_pack: str) -> Measurements:
    _require_gpu()
    town, seconds = load("village"), dict[str, float]()

    def is_solved(trainer: Trainer) -> bool:
        return evaluate(town, trainer.policy(), 100).mean_length >= 0.9 * town.lifespan

    for device in ("cpu", "cuda"):
        with scratch_trainer(town, None, 0, device=device) as trainer:
            _train(trainer, seconds=0.5)  # the libraries load
        seconds[device] = statistics.median(_seconds_until(is_solved, town, device, seed, 49_152) for seed in SEEDS)
        yield Measurement(f"on {device}, the median of three seeds", seconds[device], "s")
    yield Measurement("the GPU's time over one core's", seconds["cuda"] / seconds["cpu"], "×", at_most=1)


def connect4(_pack: str) -> Measurements:
    _require_gpu()
    game, seconds = load("connect4"), dict[str, float]()

    def is_strong(trainer: Trainer) -> bool:
        return evaluate(game, trainer.policy(), 400).success_rate >= 0.9

    for device in ("cuda", "cpu"):
        seconds[device] = _seconds_until(is_strong, game, device, SEEDS[0], 250_000)
        yield Measurement(f"on {device}, until it wins 90% of 400 games", seconds[device], "s")
    yield Measurement("the GPU's time over one core's", seconds["cuda"] / seconds["cpu"], "×", at_most=0.2)


def devices(_pack: str) -> Measurements:
    _require_gpu()
    for name in WORKLOADS:
        try:
            universe, teacher = workload(name)
        except PackError:  # for want of an extra
            continue
        on_cpu, on_gpu = (steady_speed(universe, teacher, device) for device in ("cpu", "cuda"))
        chosen = configure_run(universe, None, device="auto", teacher=teacher).setup.device.type
        yield Measurement(
            f"{name}, for which auto takes {chosen}", on_gpu / on_cpu, f"× one core's {on_cpu:,.0f} steps/s"
        )


def workload(name: str) -> tuple[Universe, bool]:
    """Return a workload's universe and whether it uses the teacher. Evaluation is off, as it always runs on the CPU."""
    pack, learner, overrides = WORKLOADS[name]
    algorithm = "ppo" if learner == "teacher" else learner
    no_evaluation = (
        f"brain.{'search' if 'search' in learner_schema(algorithm).sections else 'ppo'}.evaluation_episodes=0"
    )
    return load(pack, [f"brain.algorithm={algorithm}", no_evaluation, *overrides]), learner == "teacher"


def steady_speed(universe: Universe, teacher: bool, device: str) -> float:
    """Return the steps per second once gradient updates have begun."""
    with scratch_trainer(universe, None, 0, teacher=teacher, device=device) as trainer:
        settings = trainer.run.manifest.settings
        _train(
            trainer, seconds=30, steps=3 * max(settings["worlds"] * settings.get("horizon", 2), settings["batch_size"])
        )
        _train(trainer, seconds=0.5)
        return _train(trainer, seconds=1.5)


def _require_gpu() -> None:
    if not torch.cuda.is_available():
        raise BenchmarkSkipped("PyTorch finds no NVIDIA GPU")


def _simulation_speed(universe: Universe) -> Measurement:
    device = torch.device("cuda")
    if not (env := make_cuda_env(open_world(universe, _WORLDS), device)):
        raise BenchmarkSkipped(cpu_fallback_notice(universe, device) or f"{universe.name} cannot step on a GPU")
    actions, steps, start = torch.empty(_WORLDS, dtype=torch.int64, device=device), 0, time.perf_counter()
    while time.perf_counter() - start < 1:
        env.step(actions.random_(len(universe.action_names)))
        steps += len(list(env.take_steps()))
        env.reset_ended()
    steps += len(list(env.take_steps(flush=True)))
    return Measurement(
        f"{_WORLDS:,} worlds, random actions", steps * _WORLDS / (time.perf_counter() - start), "steps/s"
    )


def _train(trainer: Trainer, *, seconds: float = math.inf, steps: float = math.inf) -> float:
    """Train for about `seconds`, or `steps` more steps, and finish the round of learning. Return steps per second."""
    first_step, start = trainer.steps, time.perf_counter()
    while (
        time.perf_counter() - start < seconds and trainer.steps - first_step < steps
    ) or not trainer.is_between_rollouts:
        next(trainer)
    if trainer.progress.device == "cuda":
        torch.cuda.synchronize()
    return (trainer.steps - first_step) / (time.perf_counter() - start)


def _seconds_until(
    condition: Callable[[Trainer], bool], universe: Universe, device: str, seed: int, check_every: int
) -> float:
    """Return the training time until `condition` holds, not counting its checks. Gives up after an hour."""
    seconds = 0.0
    with scratch_trainer(universe, None, seed, device=device) as trainer:
        while seconds < 3600 and not (seconds and condition(trainer)):
            start = time.perf_counter()
            _train(trainer, steps=check_every)
            seconds += time.perf_counter() - start
    return seconds
