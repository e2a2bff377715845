"""Find out whether a window can open, since Qt aborts the process when one cannot."""

import ctypes
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from worldloom.errors import WorldloomError

_PROBE = "from PySide6.QtWidgets import QApplication; QApplication([])"
_WITHOUT_WINDOW = "`worldloom train` and `worldloom export` need no window."


def has_display() -> bool:
    """Whether there is a screen to show a window on, or the user chose a Qt platform."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))


def require_window_system() -> None:
    """Start Qt in a throwaway process, and explain it if that fails."""
    if not has_display():
        raise WorldloomError(
            "The studio needs a display, but neither DISPLAY nor WAYLAND_DISPLAY is set.\n"
            f"Start it from a desktop, or connect with `ssh -X`. {_WITHOUT_WINDOW}"
        )
    if sys.platform != "linux":
        return
    probe = subprocess.run([sys.executable, "-P", "-c", _PROBE], capture_output=True, text=True, errors="replace")
    if probe.returncode == 0:
        return
    if missing := _missing_library():
        raise WorldloomError(
            f"Qt lacks a system library: {missing}\n"
            "Install it with your package manager; on Debian and Ubuntu, libxcb-cursor.so.0 is in libxcb-cursor0, "
            f"and others are named likewise. {_WITHOUT_WINDOW}"
        )
    settings = (f"{name}={os.environ.get(name, '')}" for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    reason = next(iter(probe.stderr.strip().splitlines()), "it gave no reason")
    raise WorldloomError(
        f"Qt cannot open a window: {reason}\nCheck that these name a display that you may use: "
        f"{', '.join(settings)}. {_WITHOUT_WINDOW}"
    )


def _missing_library() -> str | None:
    """The loader's own complaint about Qt's X11 plug-in. Qt's message blames libxcb-cursor whatever the cause."""
    package = find_spec("PySide6")
    if package is None or package.origin is None:
        return None
    for plugin in Path(package.origin).parent.glob("Qt/plugins/platforms/libqxcb.so"):
        try:
            ctypes.CDLL(str(plugin))
        except OSError as error:
            return str(error)
    return None
