"""Start the Qt application, show the main window, and exit cleanly."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import TracebackType
from typing import TYPE_CHECKING

from worldloom.sweeps import Sweep, is_sweep
from worldloom.universe import read_pack
from worldloom.universe.source.pack_source import BUNDLED_FOLDER
from worldloom_studio.display import require_window_system
from worldloom_studio.models.jobs.engine_loader import DEFAULT_UNIVERSE, EngineLoader
from worldloom_studio.models.jobs.gc_pause import gc_paused
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.workspace.folders import settings_folder
from worldloom_studio.models.workspace.workspace import Workspace

if TYPE_CHECKING:
    from worldloom_studio.ui.shell.main_window import MainWindow

__all__ = ["make_excepthook", "run_studio"]

_REPEAT_SECONDS = 1.0


def run_studio(reference: str | None = None, drive: Callable[["MainWindow"], object] | None = None) -> int:
    """Show a pack, a run, a sweep or else the welcome page until the window is closed. Returns the exit status.

    If `drive` is given, it is called with the window in place of the event loop, and the studio closes when it returns.
    """
    sweep = Sweep.open(reference) if reference and is_sweep(reference) else None
    pack = sweep.pack_folder if sweep else BUNDLED_FOLDER / DEFAULT_UNIVERSE if reference is None else reference
    read_pack(pack)  # A mistyped name is the better thing to hear of, even without a display.
    with ThreadPoolExecutor() as executor, gc_paused():
        probe = executor.submit(require_window_system)
        try:
            from PySide6.QtCore import QTimer
            from PySide6.QtWidgets import QApplication

            from worldloom_studio.ui.shell.main_window import MainWindow
        finally:
            probe.result()  # It explains a failed import too.

    application, is_shown = QApplication(["Worldloom"]), threading.Event()
    studio = Studio(pack, engine=EngineLoader(is_shown), settings_dir=settings_folder())
    try:
        window = MainWindow(studio)
        if reference is None:
            window.pages.show_welcome()
        sys.excepthook = make_excepthook(studio.workspace)
        _close_on_signals(window)
        window.show()
        QTimer.singleShot(0, is_shown.set)
        if sweep:
            window.commands.show_sweep(sweep.path)
        if drive:
            drive(window)
        else:
            application.exec()
    finally:
        is_idle = studio.close()
    if not is_idle:
        # An import cannot be interrupted, and shutting Python down around one may abort.
        sys.stderr.flush()
        os._exit(0)
    return 0


def make_excepthook(workspace: Workspace) -> Callable[[type[BaseException], BaseException, TracebackType | None], None]:
    """Return a `sys.excepthook` that shows an error as a notice, once only if a timer keeps repeating it."""
    last_seen: dict[str, float] = {}

    def excepthook(error_type: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        nonlocal last_seen
        notice, now = Notice.from_error(error), time.monotonic()
        last_seen = {text: seen_at for text, seen_at in last_seen.items() if now - seen_at < _REPEAT_SECONDS}
        if notice.text not in last_seen:
            workspace.notice = notice
            sys.__excepthook__(error_type, error, traceback)
        last_seen[notice.text] = now

    return excepthook


def _close_on_signals(window: "MainWindow") -> None:
    """Close the window on SIGINT or SIGTERM.

    Handlers run only when Python code does, which the window's timer ensures.
    """
    from PySide6.QtCore import QTimer

    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: QTimer.singleShot(0, window.close))
