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
from worldloom.universe.source import BUNDLED
from worldloom_studio.display import require_window_system
from worldloom_studio.models.engine import STARTER, Engine
from worldloom_studio.models.folders import settings_folder
from worldloom_studio.models.loading import loading
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.studio import Studio

if TYPE_CHECKING:
    from worldloom_studio.window import Window

__all__ = ["error_reporter", "run_studio"]

_RECURRING_SECONDS = 1.0


def run_studio(reference: str | None = None, attend: Callable[["Window"], object] | None = None) -> int:
    """Show a pack, a run, a sweep or else the welcome page until the window is closed. Returns the exit status.

    If `drive` is given, it is called with the window in place of the event loop, and the studio closes when it returns.
    """
    sweep = Sweep.open(reference) if reference and is_sweep(reference) else None
    pack = sweep.pack_folder if sweep else BUNDLED / STARTER if reference is None else reference
    read_pack(pack)  # A mistyped name is the better thing to hear of, even without a display.
    with ThreadPoolExecutor() as beside, loading():
        probe = beside.submit(require_window_system)
        try:
            from PySide6.QtCore import QTimer
            from PySide6.QtWidgets import QApplication

            from worldloom_studio.window import Window
        finally:
            probe.result()  # It explains a failed import too.

    application, is_shown = QApplication(["Worldloom"]), threading.Event()
    studio = Studio(pack, engine=Engine(is_shown), settings=settings_folder())
    try:
        window = Window(studio)
        if reference is None:
            window.pages.show_welcome()
        sys.excepthook = error_reporter(studio)
        _close_on_signals(window)
        window.show()
        QTimer.singleShot(0, is_shown.set)
        if sweep:
            window.commands.show_sweep(sweep.path)
        if attend:
            attend(window)
        else:
            application.exec()
    finally:
        is_idle = studio.close()
    if not is_idle:
        # An import cannot be interrupted, and shutting Python down around one may abort.
        sys.stderr.flush()
        os._exit(0)
    return 0


def error_reporter(studio: Studio) -> Callable[[type[BaseException], BaseException, TracebackType | None], None]:
    """Return a `sys.excepthook` that shows an error as a notice, once only if a timer keeps repeating it."""
    last_seen: dict[str, float] = {}

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        nonlocal last_seen
        notice, now = Notice.of_error(error), time.monotonic()
        last_seen = {other: when for other, when in last_seen.items() if now - when < _RECURRING_SECONDS}
        if notice.text not in last_seen:
            studio.notice = notice
            sys.__excepthook__(kind, error, trace)
        last_seen[notice.text] = now

    return report


def _close_on_signals(window: "Window") -> None:
    """Close the window on SIGINT or SIGTERM.

    Handlers run only when Python code does, which the window's timer ensures.
    """
    from PySide6.QtCore import QTimer

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
