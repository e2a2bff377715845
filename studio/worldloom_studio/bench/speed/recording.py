"""A benchmark of how much recording slows training."""

import json
import time
from contextlib import ExitStack

from worldloom.training import Trainer
from worldloom.universe import load
from worldloom_studio.bench.scratch_runs import SEEDS, scratch_trainer, train_for
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements

_MAX_SLOWDOWN_PERCENT = 5
_SECONDS = 6.0
"""The seconds of training without recording, for each seed."""
_STEPS_PER_TURN = 8
"""How many times each trainer is advanced in its turn. Short turns expose them all to the same machine load."""
_ON = {"enabled": True}
_SETTINGS = {
    "off": {"enabled": False},
    "all four criteria": {
        **_ON,
        "criteria": dict.fromkeys(("periodic", "stage_transitions", "performance", "stage_boundaries"), _ON),
    },
    "every episode": {**_ON, "criteria": {"periodic": {**_ON, "interval": 1}}},
}


def overhead(pack: str) -> Measurements:
    """Compare trainers that differ only in recording. It does not affect learning, so their other work is equal."""
    cpu_seconds, recordings = dict.fromkeys(_SETTINGS, 0.0), dict.fromkeys(_SETTINGS, 0)
    universes = {name: load(pack, [f"training.recording={json.dumps(keys)}"]) for name, keys in _SETTINGS.items()}
    with scratch_trainer(universes["every episode"], None, 0) as warm_up:
        train_for(warm_up, 1)
    for count, seed in enumerate(SEEDS, 1):
        with ExitStack() as stack:
            trainers = [
                (name, stack.enter_context(scratch_trainer(universe, None, seed)))
                for name, universe in universes.items()
            ]
            while cpu_seconds["off"] < count * _SECONDS:
                for name, trainer in trainers:
                    cpu_seconds[name] += _take_turn(trainer)
                trainers.append(trainers.pop(0))
            for name, trainer in trainers:
                recordings[name] += len(trainer.run.recordings())
    unrecorded = cpu_seconds.pop("off")
    for name, seconds in cpu_seconds.items():
        bound = _MAX_SLOWDOWN_PERCENT if name == "all four criteria" else None
        yield Measurement(f"slowing, {name}", 100 * (seconds / unrecorded - 1), "% of CPU time", at_most=bound)
        yield Measurement(f"kept, {name}", recordings[name], "recordings")


def _take_turn(trainer: Trainer) -> float:
    start = time.process_time()
    for _ in range(_STEPS_PER_TURN):
        next(trainer, None)
    return time.process_time() - start
