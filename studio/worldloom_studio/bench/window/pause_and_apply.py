"""A benchmark of how soon the window's Pause and Apply reach a running trainer."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from worldloom import WorldloomError
from worldloom.universe import load
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements
from worldloom_studio.models.studio import Studio

_TRIES = 8
_BETWEEN_SECONDS = 0.7


def delays(pack: str) -> Measurements:
    with tempfile.TemporaryDirectory() as scratch:
        load(pack).source.write(copy := Path(scratch, "pack"))
        studio = Studio(copy, runs_dir=Path(scratch, "runs"))
        studio.doctor.set_automatic(False)
        try:
            pauses = [_time_pause(studio) for _ in range(_TRIES)]
            edits = [_time_edit(studio, learning_rate=(number + 1) * 1e-4) for number in range(_TRIES)]
        finally:
            studio.close()
    yield Measurement("from Pause to the trainer at rest, slowest", 1000 * max(pauses), "ms", at_most=100)
    yield Measurement("from Apply to the mark on the plot, slowest", 1000 * max(edits), "ms", at_most=1000)


def _time_pause(studio: Studio) -> float:
    """Return the seconds from Pause to the snapshot that the trainer publishes once stopped, before it saves."""
    _train_a_while(studio)
    snapshot = studio.training.snapshot
    # Let a regular snapshot pass, so that the next one is not a regular one.
    _wait(studio, lambda: studio.training.snapshot is not snapshot)
    snapshot = studio.training.snapshot
    return _wait(studio, lambda: studio.training.snapshot is not snapshot, after=studio.training.pause)


def _time_edit(studio: Studio, learning_rate: float) -> float:
    _train_a_while(studio)
    studio.workspace.document.apply_override(f"brain.optimizer.learning_rate={learning_rate:.5f}")

    def marks() -> int:
        return (
            sum(mark.kind == "edit" for mark in studio.training.snapshot.history.marks)
            if studio.training.snapshot
            else 0
        )

    before = marks()
    return _wait(studio, lambda: marks() > before, after=studio.training.apply_edits)


def _train_a_while(studio: Studio) -> None:
    studio.training.train()
    _wait(studio, lambda: studio.training.snapshot is not None)
    time.sleep(_BETWEEN_SECONDS)


def _wait(studio: Studio, condition: Callable[[], bool], after: Callable[[], None] = lambda: None) -> float:
    start = time.perf_counter()
    after()
    while not condition():
        studio.poll()
        if studio.workspace.notice and studio.workspace.notice.is_error:
            raise WorldloomError(studio.workspace.notice.text)
        if studio.training.session and (studio.training.session.rejected_edit or not studio.training.session.is_live):
            raise WorldloomError("the run ended, or refused a new learning rate, before it could be measured")
        time.sleep(0.002)
    return time.perf_counter() - start
