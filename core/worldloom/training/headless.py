"""Train without a window until a budget is spent, stopping cleanly on Ctrl-C."""

import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from os import PathLike

import torch

from worldloom.learners import IMITATION_LEARNER
from worldloom.runs import Run
from worldloom.runs.retraining import universe_to_train
from worldloom.runs.run import reserved_run_path
from worldloom.training.hyperparameters import OverriddenPack
from worldloom.training.progress import Budget, Progress
from worldloom.training.run_config import PathArg
from worldloom.training.trainer import Trainer
from worldloom.universe import PackReference, load
from worldloom.universe.relevance.overrides import refuse_ignored_overrides

ProgressCallback = Callable[[Progress], object]

_SECONDS_BETWEEN_REPORTS = 0.5
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


def train(
    pack: PackReference,
    out: str | PathLike[str] | None = None,
    *,
    algo: str | None = None,
    seconds: float | None = None,
    steps: int | None = None,
    episodes: int | None = None,
    seed: int = 0,
    threads: int = 1,
    device: str | None = None,
    overrides: Sequence[str] = (),
    init_from: str | PathLike[str] | None = None,
    teacher: bool = False,
    demonstrations: PathArg | Sequence[PathArg] = (),
    on_progress: ProgressCallback | None = None,
) -> Run:
    """Train a pack and return the run, which goes in `out` or else in a new folder under `runs`.

    Training ends at the first of `seconds`, `steps` and `episodes`; with none of them, at the pack's `max_episodes`
    or else on Ctrl-C. Ctrl-C saves a checkpoint before it raises KeyboardInterrupt.
    `overrides` are edits to the pack, such as "bars.bars.energy.initial=0.5". `init_from` is a run whose weights
    to start from. With `teacher` the network first imitates the planner, and with `demonstrations` the episodes at
    those paths. `on_progress` is called twice a second. The trainer's notices become warnings.
    """
    budget = Budget(seconds=seconds, steps=steps, episodes=episodes)
    overrides = [overrides] if isinstance(overrides, str) else overrides
    chosen = algo or (IMITATION_LEARNER if teacher or demonstrations else None)
    universe, overridden = load(pack, overrides), OverriddenPack(pack, overrides) if overrides else None
    refuse_ignored_overrides(
        universe_to_train(universe, chosen, overrides), overrides, chosen, inherits_network=bool(init_from)
    )
    callers_threads = torch.get_num_threads()
    try:
        with nullcontext(out) if out else reserved_run_path("runs", universe) as folder:
            trainer = Trainer.start(
                universe,
                folder,
                algo,
                seed,
                threads,
                device=device,
                init_from=init_from,
                overridden=overridden,
                teacher=teacher,
                demonstrations=[demonstrations] if isinstance(demonstrations, str | PathLike) else demonstrations,
            )
        for notice in trainer.take_notices():
            warnings.warn(notice, stacklevel=2)
        if not train_until(trainer, budget or trainer.budget, on_progress):
            raise KeyboardInterrupt
    finally:
        torch.set_num_threads(callers_threads)
    return trainer.run


def train_until(
    trainer: Trainer,
    budget: Budget,
    on_progress: ProgressCallback | None = None,
    on_poll: Callable[[], object] | None = None,
) -> bool:
    """Train until the budget is spent (True) or the process is asked to stop (False), then close the trainer.

    `on_poll` is called twice a second, when it is safe to give the trainer commands.
    """
    with _stop_on_signals() as stop, trainer:
        next_report = time.monotonic() + _SECONDS_BETWEEN_REPORTS
        while not (stop.is_set() or trainer.has_spent(budget)):
            next(trainer)
            if time.monotonic() >= next_report:
                if on_poll:
                    on_poll()
                if on_progress:
                    on_progress(trainer.progress)
                next_report = time.monotonic() + _SECONDS_BETWEEN_REPORTS
    if on_progress:
        on_progress(trainer.progress)
    return not stop.is_set()


@contextmanager
def _stop_on_signals() -> Iterator[threading.Event]:
    """Turn Ctrl-C, termination and hang-up into a flag, so that none can cut a step or a save in half."""
    stop = threading.Event()
    on_main_thread = threading.current_thread() is threading.main_thread()
    signals = [number for number in signal.Signals if number.name in _STOP_SIGNALS and on_main_thread]
    # Under nohup, a hang-up is to be ignored.
    handled = [number for number in signals if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in handled}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
