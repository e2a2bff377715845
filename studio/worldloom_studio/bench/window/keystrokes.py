"""A benchmark of the delay from a keystroke in the text editor to its diagnostics on screen."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from worldloom import WorldloomError
from worldloom.universe import load
from worldloom_studio.bench.window.measure import run_until, start_qt
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements
from worldloom_studio.models.studio import Studio
from worldloom_studio.ui.design.text_panel import TextPanel
from worldloom_studio.ui.shell.main_window import MainWindow

_ROUNDS = 15


def diagnostics_latency(pack: str) -> Measurements:
    source = load(pack).source
    start_qt()
    with tempfile.TemporaryDirectory() as scratch:
        window = MainWindow(Studio(source, runs_dir=Path(scratch)))
        window.studio.doctor.set_automatic(False)
        try:
            broken, fixed = zip(*_break_and_fix(window), strict=True)
        finally:
            window.hide()
            window.studio.close()
            window.deleteLater()
    yield Measurement("from a wrong key to the error, median", 1000 * statistics.median(broken), "ms")
    yield Measurement("from mending it to the compiled pack, median", 1000 * statistics.median(fixed), "ms")
    yield Measurement("slowest of all", 1000 * max(broken + fixed), "ms", at_most=200)


def _break_and_fix(window: MainWindow) -> list[tuple[float, float]]:
    """Type a bracket at the top of the longest file and delete it, repeatedly. Return the two delays of each round."""
    studio, document = window.studio, window.studio.workspace.document
    window.resize(1440, 900)
    window.show()
    document.show_file(max(document.files, key=lambda file: len(document.content(file))))
    window.show_perspective("Design")
    run_until(window, lambda: studio.live_preview.playback is not None)
    editor = next(panel for panel in window.area.panels if isinstance(panel, TextPanel)).editor

    def seconds_after(key: Qt.Key, *, compiles: bool) -> float:
        start = time.perf_counter()
        QTest.keyClick(editor, key)
        _process_events_until(lambda: studio.workspace.checker.is_current(document.source))
        if (studio.workspace.checker.report.universe is not None) != compiles:
            raise WorldloomError("the key did not break or mend the pack, so there is nothing to measure")
        QApplication.processEvents()  # which paints the diagnostics
        return time.perf_counter() - start

    return [
        (seconds_after(Qt.Key.Key_BracketLeft, compiles=False), seconds_after(Qt.Key.Key_Backspace, compiles=True))
        for _ in range(_ROUNDS)
    ]


def _process_events_until(condition: Callable[[], bool]) -> None:
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
