"""A benchmark of the studio's start-up time, and of the delay to the first training step."""

import statistics
import tempfile
import time
from importlib import import_module
from typing import TYPE_CHECKING

from worldloom.errors import WorldloomError
from worldloom.processes import ChildProcess, ProcessDied, report
from worldloom_studio.display import has_display
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements
from worldloom_studio.models.jobs.gc_pause import gc_paused

if TYPE_CHECKING:
    from worldloom_studio.ui.shell.main_window import MainWindow

_STARTS = 3


def delays(pack: str) -> Measurements:
    _time_startup(pack)  # This one fills the caches.
    visible, at_once, later = map(statistics.median, zip(*(_time_startup(pack) for _ in range(_STARTS)), strict=True))
    yield Measurement("from the command to the painted window", visible, "s", at_most=1.5)
    yield Measurement("from Train, pressed at once, to the first step", at_once, "s", at_most=3)
    yield Measurement("the same, pressed when the simulation has loaded", later, "s", at_most=3)


def _time_startup(pack: str) -> tuple[float, float, float]:
    """Start the studio, and return the seconds to its first paint and to the first step of each of two runs."""
    with tempfile.TemporaryDirectory() as scratch:
        # Bytecode is one of the caches.
        variables = {"WORLDLOOM_RUNS": scratch, "WORLDLOOM_SETTINGS": scratch, "PYTHONDONTWRITEBYTECODE": ""}
        variables |= {} if has_display() else {"QT_QPA_PLATFORM": "offscreen"}
        start = time.time()
        with ChildProcess(f"{__name__}:_start_studio", environment=variables) as process:
            try:
                painted, at_once, later = next(process.call(pack))
            except ProcessDied as error:
                raise WorldloomError(f"the studio did not start: {error.log}") from None
    return painted - start, at_once, later


def _report_timings(window: "MainWindow") -> None:
    from PySide6.QtWidgets import QApplication

    from worldloom_studio.bench.window.measure import run_until

    studio = window.studio
    while not window.windowHandle().isExposed():
        QApplication.processEvents()
    window.repaint()
    times = [time.time()]
    for command in (window.commands.training.train, window.commands.training.new_run):
        pressed = time.time()
        command.trigger()
        run_until(
            window,
            lambda: bool(studio.training.snapshot and studio.training.snapshot.steps and studio.training.is_training),
        )
        times.append(time.time() - pressed)
    report(times)


def _start_studio(pack: str) -> None:
    """In a child process, start the studio once and report its timings."""
    with gc_paused():  # as the command itself does
        import_module("worldloom_studio.cli")
    from worldloom_studio.ui.shell.app import run_studio

    run_studio(pack, _report_timings)
