"""A benchmark of the studio's start-up time, and of the delay to the first training step.

Run as a module with a pack, it starts the studio once and prints the timings.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from typing import TYPE_CHECKING

from worldloom.errors import WorldloomError
from worldloom_studio.bench.measurement import Measurement, Measurements
from worldloom_studio.display import has_display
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
        variables = os.environ | {"WORLDLOOM_RUNS": scratch, "WORLDLOOM_SETTINGS": scratch}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)  # Bytecode is one of the caches.
        variables |= {} if has_display() else {"QT_QPA_PLATFORM": "offscreen"}
        command, start = [sys.executable, "-P", "-m", __name__, pack], time.time()
        process = subprocess.run(command, env=variables, capture_output=True, text=True, errors="replace")
    if process.returncode:
        raise WorldloomError(f"the studio did not start: {process.stderr.strip()[-600:]}")
    painted, at_once, later = json.loads(process.stdout.splitlines()[-1])
    return painted - start, at_once, later


def _report_timings(window: "MainWindow") -> None:
    from PySide6.QtWidgets import QApplication

    from worldloom_studio.bench.window.measure import run_until

    studio = window.studio
    while not window.windowHandle().isExposed():
        QApplication.processEvents()
    window.repaint()
    times = [time.time()]
    for command in (window.commands.train, window.commands.new_run):
        pressed = time.time()
        command.trigger()
        run_until(window, lambda: bool(studio.snapshot and studio.snapshot.steps and studio.is_training))
        times.append(time.time() - pressed)
    print(json.dumps(times), flush=True)


if __name__ == "__main__":
    with gc_paused():  # as the command itself does
        import_module("worldloom_studio.cli")
    from worldloom_studio.ui.shell.app import run_studio

    run_studio(sys.argv[1], _report_timings)
