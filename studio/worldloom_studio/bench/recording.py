"""A benchmark of how much recording slows training."""

import json
import time
from contextlib import ExitStack

from worldloom.training import Trainer
from worldloom.universe import load
from worldloom_studio.bench.figures import Figure, Figures
from worldloom_studio.bench.training import SEEDS, scratch_trainer, train_for

_MOST_SLOWING_PERCENT = 5
_SECONDS = 6.0
"""The seconds of training without recording, for each seed."""
_TURN = 8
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


def overhead(pack: str) -> Figures:
    """Compare trainers that differ only in recording. It does not affect learning, so their other work is equal."""
    spent, kept = dict.fromkeys(_SETTINGS, 0.0), dict.fromkeys(_SETTINGS, 0)
    universes = {name: load(pack, [f"training.recording={json.dumps(keys)}"]) for name, keys in _SETTINGS.items()}
    with scratch_trainer(universes["every episode"], None, 0) as warming:
        train_for(warming, 1)
    for count, seed in enumerate(SEEDS, 1):
        with ExitStack() as held:
            trainers = [(name, held.enter_context(scratch_trainer(one, None, seed))) for name, one in universes.items()]
            while spent["off"] < count * _SECONDS:
                for name, trainer in trainers:
                    spent[name] += _take_turn(trainer)
                trainers.append(trainers.pop(0))
            for name, trainer in trainers:
                kept[name] += len(trainer.run.recordings())
    unrecorded = spent.pop("off")
    for name, seconds in spent.items():
        bound = _MOST_SLOWING_PERCENT if name == "all four criteria" else None
        yield Figure(f"slowing, {name}", 100 * (seconds / unrecorded - 1), "% of CPU time", at_most=bound)
        yield Figure(f"kept, {name}", kept[name], "recordings")


def _take_turn(trainer: Trainer) -> float:
    began = time.process_time()
    for _ in range(_TURN):
        next(trainer, None)
    return time.process_time() - began
