"""Open the studio, and see it through to a clean exit."""

import os
import signal
import sys
from types import TracebackType
from typing import TYPE_CHECKING

from worldloom.universe import read_pack
from worldloom.universe.source import BUNDLED
from worldloom_studio.display import require_window_system
from worldloom_studio.models.engine import STARTER
from worldloom_studio.models.folders import settings_folder
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.studio import Studio

if TYPE_CHECKING:
    from worldloom_studio.window import Window

__all__ = ["run_studio"]


def run_studio(reference: str | None = None) -> int:
    """Show a pack, a run or else the welcome page until the window is closed. Returns the exit status."""
    pack = BUNDLED / STARTER if reference is None else reference
    read_pack(pack)  # A mistyped name is the better thing to hear of, even without a display.
    require_window_system()

    from PySide6.QtWidgets import QApplication

    from worldloom_studio.window import Window

    application = QApplication(["Worldloom"])
    studio = Studio(pack, settings=settings_folder())
    try:
        window = Window(studio)
        if reference is None:
            window.show_welcome()
        _show_unexpected_errors(studio)
        _close_on_signals(window)
        window.show()
        application.exec()
    finally:
        is_idle = studio.close()
    if not is_idle:
        # An import cannot be interrupted, and shutting Python down around one may abort.
        sys.stderr.flush()
        os._exit(0)
    return 0


def _show_unexpected_errors(studio: Studio) -> None:
    """An error in a slot ends only that slot. One that recurs on a timer is reported once."""
    reported: set[Notice] = set()

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        notice = Notice.of_error(error)
        if notice not in reported:
            reported.add(notice)
            studio.notice = notice
            sys.__excepthook__(kind, error, trace)

    sys.excepthook = report


def _close_on_signals(window: "Window") -> None:
    """Python handles a signal between two of its own lines, which the window's timer brings about often."""
    from PySide6.QtCore import QTimer

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
