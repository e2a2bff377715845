import signal
import subprocess
import sys

import pytest

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom_studio.bench.window.measure import measure_window
from worldloom_studio.ui.shell.app import run_studio

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")

# The real entry point, with a timer that plays the user and an error that nobody foresaw.
DRIVEN = """
import sys
from PySide6.QtCore import QTimer
from worldloom_studio.ui.shell import app, main_window

assert not {"torch", "numba"} & set(sys.modules)

class Driven(main_window.MainWindow):
    def showEvent(self, event):
        self.commands.training.train.trigger()
        QTimer.singleShot(0, lambda: 1 / 0)
        timer = QTimer(self, interval=50)
        timer.timeout.connect(lambda: self.report(timer))
        timer.start()

    def report(self, timer):
        if self.studio.training.snapshot and self.studio.training.snapshot.steps:
            timer.stop()
            print(self.notice_bar.message.text().splitlines()[-1], flush=True)

main_window.MainWindow = Driven
sys.exit(app.run_studio(sys.argv[1]))
"""


@linux_only
def test_with_no_display_the_cause_and_the_cure_are_named(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)

    with pytest.raises(WorldloomError, match=r"(?s)needs a display.*worldloom train"):
        run_studio(None)


@linux_only
def test_a_platform_that_qt_cannot_start_is_an_error_and_not_an_abort(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "absent")

    with pytest.raises(WorldloomError, match=r"Qt cannot open a window|Qt lacks"):
        run_studio(None)


def test_a_mistyped_pack_is_reported_before_any_window():
    with pytest.raises(WorldloomError, match='did you mean "village"'):
        run_studio("vilage")


@pytest.mark.skipif(sys.platform == "win32", reason="SIGINT cannot be sent to one process")
def test_an_unexpected_error_is_shown_and_ctrl_c_saves_and_exits(write_pack, runs, engine):
    command = [sys.executable, "-c", DRIVEN, write_pack()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as studio:
        try:
            shown = studio.stdout.readline()
            studio.send_signal(signal.SIGINT)
            _, errors = studio.communicate(timeout=60)
        finally:
            studio.kill()

    assert shown.startswith("ZeroDivisionError")
    assert studio.returncode == 0, errors
    assert "KeyboardInterrupt" not in errors
    assert Run.open(runs / "pack-1").checkpoint().steps > 0


def test_the_bench_trains_in_the_window_and_leaves_no_run(qapp, write_pack, runs):
    figures = measure_window(write_pack(), seconds=1)

    assert figures.frames_per_second > 0
    assert figures.steps_per_second > 0
    assert 0 < figures.median_paint_ms <= figures.p99_paint_ms
    assert not runs.exists()
