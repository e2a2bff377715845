"""Check that a window can open before starting Qt, which aborts the process when one cannot."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from worldloom.errors import WorldloomError

_PROBE_SCRIPT = "from PySide6.QtWidgets import QApplication; QApplication([])"
_HEADLESS_HINT = "`worldloom train` and `worldloom export` need no window."
_DISPLAY_VARIABLES = {"wayland": "WAYLAND_DISPLAY", "xcb": "DISPLAY"}
_IRREGULAR_PACKAGES = {"libglib-2.0": "libglib2.0-0", "libgthread-2.0": "libglib2.0-0", "libz": "zlib1g"}


def has_display() -> bool:
    """Whether there is a screen to show a window on, or the user chose a Qt platform."""
    return sys.platform != "linux" or any(map(os.environ.get, (*_DISPLAY_VARIABLES.values(), "QT_QPA_PLATFORM")))


def require_window_system() -> None:
    """Start Qt in a throwaway process, and raise an error that explains why if that fails."""
    if not has_display():
        raise WorldloomError(
            "The studio needs a display, but neither DISPLAY nor WAYLAND_DISPLAY is set.\n"
            f"Start it from a desktop, or connect with `ssh -X`. {_HEADLESS_HINT}"
        )
    if sys.platform != "linux":
        return
    probe = subprocess.run(
        [sys.executable, "-P", "-c", _PROBE_SCRIPT], capture_output=True, text=True, errors="replace"
    )
    if probe.returncode == 0:
        return
    for plugin in _platform_plugins():
        _require_libraries(plugin)
    settings = (f"{name}={os.environ.get(name, '')}" for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    reasons = (line for line in probe.stderr.strip().splitlines() if "xcb-cursor" not in line)  # Qt always says that.
    reason = next(reasons, "it gave no reason")
    raise WorldloomError(
        f"Qt cannot open a window: {reason}\nCheck that these name a display that you may use: "
        f"{', '.join(settings)}. {_HEADLESS_HINT}"
    )


@contextmanager
def explain_missing_libraries() -> Iterator[None]:
    """Turn a failed import of Qt into an error that names the missing system libraries."""
    try:
        yield
    except ImportError as error:
        if error.path and "PySide6" in Path(error.path).parts:
            _require_libraries(Path(error.path))
        raise


def _require_libraries(binary: Path) -> None:
    """Raise an error that names every missing library that `binary` links against, with its Debian package.

    The loader names only the first, and Qt blames libxcb-cursor whatever the cause.
    """
    if sys.platform != "linux":
        return
    listing = subprocess.run(["ldd", binary], capture_output=True, text=True, errors="replace").stdout
    if missing := sorted(set(re.findall(r"(\S+) => not found", listing))):
        raise WorldloomError(
            f"Qt needs system libraries that are missing: {', '.join(missing)}\nInstall them with your package "
            f"manager. On Debian and Ubuntu: sudo apt-get install {' '.join(sorted(set(map(debian_package, missing))))}"
        )


def debian_package(library: str) -> str:
    """Return the Debian package of a shared library, such as libxcb-icccm4 for libxcb-icccm.so.4."""
    name, _, version = library.lower().partition(".so.")
    return _IRREGULAR_PACKAGES.get(name) or f"{name}{'-' * name[-1].isdigit()}{version}"


def _platform_plugins() -> list[Path]:
    """Return the paths of the platform plug-ins that Qt would try, in its order."""
    package = find_spec("PySide6")
    if package is None or package.origin is None:
        return []
    defaults = [name for name, variable in _DISPLAY_VARIABLES.items() if os.environ.get(variable)]
    names = requested.split(";") if (requested := os.environ.get("QT_QPA_PLATFORM")) else defaults
    return [Path(package.origin).parent / f"Qt/plugins/platforms/libq{name.partition(':')[0]}.so" for name in names]
