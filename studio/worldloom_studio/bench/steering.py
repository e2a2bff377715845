"""A benchmark of how soon the window's Pause and Apply reach a running trainer."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from worldloom import WorldloomError
from worldloom.universe import load
from worldloom_studio.bench.figures import Figure, Figures
from worldloom_studio.models.studio import Studio

_TRIES = 8
_BETWEEN_SECONDS = 0.7


def delays(pack: str) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        load(pack).source.write(copy := Path(scratch, "pack"))
        studio = Studio(copy, runs=Path(scratch, "runs"))
        studio.doctor.set_automatic(False)
        try:
            pauses = [_pause(studio) for _ in range(_TRIES)]
            edits = [_edit(studio, rate=(number + 1) * 1e-4) for number in range(_TRIES)]
        finally:
            studio.close()
    yield Figure("from Pause to the trainer at rest, slowest", 1000 * max(pauses), "ms", at_most=100)
    yield Figure("from Apply to the mark on the plot, slowest", 1000 * max(edits), "ms", at_most=1000)


def _pause(studio: Studio) -> float:
    """Return the seconds from Pause to the snapshot that the trainer publishes once stopped, before it saves."""
    _train_a_while(studio)
    shown = studio.snapshot
    _wait(studio, lambda: studio.snapshot is not shown)  # so that the next snapshot is not one of the regular ones
    shown = studio.snapshot
    return _wait(studio, lambda: studio.snapshot is not shown, after=studio.pause)


def _edit(studio: Studio, rate: float) -> float:
    _train_a_while(studio)
    studio.document.set_value(f"brain.optimizer.learning_rate={rate:.5f}")

    def marks() -> int:
        return sum(mark.kind == "edit" for mark in studio.snapshot.history.marks) if studio.snapshot else 0

    before = marks()
    return _wait(studio, lambda: marks() > before, after=studio.apply_edits)


def _train_a_while(studio: Studio) -> None:
    studio.train()
    _wait(studio, lambda: studio.snapshot is not None)
    time.sleep(_BETWEEN_SECONDS)


def _wait(studio: Studio, condition: Callable[[], bool], after: Callable[[], None] = lambda: None) -> float:
    began = time.perf_counter()
    after()
    while not condition():
        studio.poll()
        if studio.notice and studio.notice.is_error:
            raise WorldloomError(studio.notice.text)
        if studio.session and (studio.session.refusal or not studio.session.is_live):
            raise WorldloomError("the run ended, or refused a new learning rate, before it could be measured")
        time.sleep(0.002)
    return time.perf_counter() - began
