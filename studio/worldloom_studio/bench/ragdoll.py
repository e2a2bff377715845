"""Benchmarks of the bundled ragdoll: how soon it passes each curriculum stage, and the frame rate of its view."""

import time

from worldloom.agents import Policy
from worldloom.training import Trainer, evaluate
from worldloom.universe import Universe, at_stage
from worldloom_studio.bench.figures import Figure, Figures
from worldloom_studio.bench.training import SEEDS, load_or_skip, scratch_trainer

_EPISODES, _PASS_MARK = 200, 90
_FRESH_SEED = 10**6
_MINUTES = (3, 10, 15, 40)
"""The target minutes for the first stages, counted from the start of training."""
_ALL_MINUTES = 45


def lessons(_pack: str) -> Figures:
    """Train through every stage. The CPU time includes the trainer's own evaluations, but not those made here."""
    pack, minutes = load_or_skip("ragdoll"), 0.0
    with scratch_trainer(pack, "ppo", SEEDS[0]) as trainer:
        yield Figure("Standing, untrained", _passed(pack, 1, trainer.policy()), "% passed", at_most=10)
        for number, stage in enumerate(pack.stages, 1):
            minutes += _train_through(trainer, number, _ALL_MINUTES - minutes)
            most = _MINUTES[number - 1] if number <= len(_MINUTES) else None
            yield Figure(stage.name or "", minutes, f"min, {trainer.progress.steps:,} steps", at_most=most)
            yield from _test(pack, number, trainer.policy(), "", has_target=most is not None)
            for earlier in range(1, number) if number == len(_MINUTES) else ():
                yield from _test(pack, earlier, trainer.policy(), f", after {stage.name}", has_target=True)
            if trainer.stage == number:
                break
        for earlier in range(1, trainer.stage):
            yield from _test(pack, earlier, trainer.policy(), ", at the end", has_target=False)
        yield Figure("blow-ups", trainer.progress.blow_ups)


def view(_pack: str) -> Figures:
    from worldloom_studio.tools.window_bench import measure_window

    grounds = {"a flat floor": [], "terrain": ["task.terrain={slopes: [20], roughness: 0.04, obstacles: 6}"]}
    for name, overrides in grounds.items():
        source = load_or_skip("ragdoll", overrides).source
        for doing in ("playing", "training"):
            window = measure_window(source, seconds=8, trains=doing == "training")
            yield Figure(f"{doing} on {name}", window.frames_per_second, "frames/s", at_least=60)
            yield Figure("painting a frame, median", window.median_paint_ms, "ms")
        yield Figure("training meanwhile", window.steps_per_second, "steps/s")


def _train_through(trainer: Trainer, stage: int, most_minutes: float) -> float:
    began = time.process_time()
    while trainer.stage == stage and time.process_time() - began < 60 * most_minutes:
        next(trainer)
    return (time.process_time() - began) / 60


def _passed(pack: Universe, stage: int, policy: Policy) -> float:
    return 100 * evaluate(at_stage(pack, stage), policy, _EPISODES, _FRESH_SEED).success_rate


def _test(pack: Universe, stage: int, policy: Policy, when: str, *, has_target: bool) -> Figures:
    result, name = evaluate(at_stage(pack, stage), policy, _EPISODES, _FRESH_SEED), f"{pack.stage(stage).name}{when}"
    yield Figure(
        name, 100 * result.success_rate, f"% of {_EPISODES} passed", at_least=_PASS_MARK if has_target else None
    )
    for case, (passed, count) in result.cases.items() if len(result.cases) > 1 else ():
        yield Figure(f"{name}: {case}", passed, f"of {count} passed")
