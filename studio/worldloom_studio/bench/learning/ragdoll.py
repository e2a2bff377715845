"""Benchmarks of the bundled ragdoll: how soon it passes each curriculum stage, and the frame rate of its view."""

import time

from worldloom.agents import Policy
from worldloom.training import Trainer, evaluate
from worldloom.universe import Universe, at_stage
from worldloom_studio.bench.scratch_runs import SEEDS, load_or_skip, scratch_trainer
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements

_EPISODES, _PASS_PERCENT = 200, 90
_EVALUATION_SEED = 10**6
_TARGET_MINUTES = (3, 10, 15, 40)
"""The target minutes for the first stages, counted from the start of training."""
_TOTAL_MINUTES = 45


def stages(_pack: str) -> Measurements:
    """Train through every stage. The CPU time includes the trainer's own evaluations, but not those made here."""
    pack, minutes = load_or_skip("ragdoll"), 0.0
    with scratch_trainer(pack, "ppo", SEEDS[0]) as trainer:
        yield Measurement("Standing, untrained", _pass_percent(pack, 1, trainer.policy()), "% passed", at_most=10)
        for number, stage in enumerate(pack.stages, 1):
            minutes += _train_stage(trainer, number, _TOTAL_MINUTES - minutes)
            target_minutes = _TARGET_MINUTES[number - 1] if number <= len(_TARGET_MINUTES) else None
            yield Measurement(
                stage.name or "", minutes, f"min, {trainer.progress.steps:,} steps", at_most=target_minutes
            )
            yield from _evaluate_stage(pack, number, trainer.policy(), "", has_target=target_minutes is not None)
            for earlier in range(1, number) if number == len(_TARGET_MINUTES) else ():
                yield from _evaluate_stage(pack, earlier, trainer.policy(), f", after {stage.name}", has_target=True)
            if trainer.stage == number:
                break
        for earlier in range(1, trainer.stage):
            yield from _evaluate_stage(pack, earlier, trainer.policy(), ", at the end", has_target=False)
        yield Measurement("blow-ups", trainer.progress.blow_ups)


def view(_pack: str) -> Measurements:
    from worldloom_studio.bench.window.measure import measure_window

    terrains = {"a flat floor": [], "terrain": ["task.terrain={slopes: [20], roughness: 0.04, obstacles: 6}"]}
    for name, overrides in terrains.items():
        source = load_or_skip("ragdoll", overrides).source
        for activity in ("playing", "training"):
            window = measure_window(source, seconds=8, trains=activity == "training")
            yield Measurement(f"{activity} on {name}", window.frames_per_second, "frames/s", at_least=60)
            yield Measurement("painting a frame, median", window.median_paint_ms, "ms")
        yield Measurement("training meanwhile", window.steps_per_second, "steps/s")


def _train_stage(trainer: Trainer, stage: int, max_minutes: float) -> float:
    start = time.process_time()
    while trainer.stage == stage and time.process_time() - start < 60 * max_minutes:
        next(trainer)
    return (time.process_time() - start) / 60


def _pass_percent(universe: Universe, stage: int, policy: Policy) -> float:
    return 100 * evaluate(at_stage(universe, stage), policy, _EPISODES, _EVALUATION_SEED).success_rate


def _evaluate_stage(universe: Universe, stage: int, policy: Policy, when: str, *, has_target: bool) -> Measurements:
    result, name = (
        evaluate(at_stage(universe, stage), policy, _EPISODES, _EVALUATION_SEED),
        f"{universe.stage(stage).name}{when}",
    )
    yield Measurement(
        name, 100 * result.success_rate, f"% of {_EPISODES} passed", at_least=_PASS_PERCENT if has_target else None
    )
    for case, (passed, count) in result.cases.items() if len(result.cases) > 1 else ():
        yield Measurement(f"{name}: {case}", passed, f"of {count} passed")
