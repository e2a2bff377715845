"""Find out whether Qt can start on this machine.

Qt aborts the process when it has no display or misses a library, so both are checked beforehand.
Run as a module, this prints the Debian packages that the tests need and the machine lacks.
"""

import ctypes
import os
import shlex
import shutil
import sys
from collections.abc import Mapping

from worldloom_launcher.messages import LaunchError

# What the pinned PySide6 wheel links against on Linux, and the Debian package of each.
ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11.so.6": "libx11-6",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libz.so.1": "zlib1g",
    "libzstd.so.1": "libzstd1",
}
BY_PLATFORM = {
    "xcb": {
        "libX11-xcb.so.1": "libx11-xcb1",
        "libxcb-cursor.so.0": "libxcb-cursor0",
        "libxcb-icccm.so.4": "libxcb-icccm4",
        "libxcb-image.so.0": "libxcb-image0",
        "libxcb-keysyms.so.1": "libxcb-keysyms1",
        "libxcb-randr.so.0": "libxcb-randr0",
        "libxcb-render-util.so.0": "libxcb-render-util0",
        "libxcb-render.so.0": "libxcb-render0",
        "libxcb-shape.so.0": "libxcb-shape0",
        "libxcb-shm.so.0": "libxcb-shm0",
        "libxcb-sync.so.1": "libxcb-sync1",
        "libxcb-util.so.1": "libxcb-util1",
        "libxcb-xfixes.so.0": "libxcb-xfixes0",
        "libxcb-xkb.so.1": "libxcb-xkb1",
        "libxcb.so.1": "libxcb1",
        "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    },
    "wayland": {
        "libwayland-client.so.0": "libwayland-client0",
        "libwayland-cursor.so.0": "libwayland-cursor0",
    },
}
DISPLAY_VARIABLES = {"wayland": "WAYLAND_DISPLAY", "xcb": "DISPLAY"}  # in Qt's order of preference
OFFSCREEN = "offscreen"


def window_platform() -> str | None:
    """The Qt platform on which a window would open, or None if there is no display."""
    if sys.platform != "linux":
        return "native"
    requested = os.environ.get("QT_QPA_PLATFORM")
    for name in requested.split(";") if requested else DISPLAY_VARIABLES:
        if name not in DISPLAY_VARIABLES or os.environ.get(DISPLAY_VARIABLES[name]):
            return name
    return None


def require_libraries(platform: str) -> None:
    """Raise LaunchError, with the command that cures it, if Qt lacks a library on this platform."""
    if missing := missing_libraries(platform):
        raise LaunchError(f"Qt needs system libraries that are missing: {', '.join(missing)}\n{_cure(missing)}")


def missing_libraries(platform: str) -> dict[str, str]:
    if sys.platform != "linux":
        return {}
    needed = ALWAYS | BY_PLATFORM.get(platform, {})
    return {library: package for library, package in needed.items() if not _loads(library)}


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _debian_packages(libraries: Mapping[str, str]) -> str:
    return " ".join(sorted(set(libraries.values())))


def _cure(missing: Mapping[str, str]) -> str:
    if shutil.which("apt-get"):
        return f"Install them with: sudo apt-get install {_debian_packages(missing)}"
    for installer in ("dnf", "zypper"):
        if shutil.which(installer):
            provided = shlex.join(f"{library}()(64bit)" for library in missing)
            return f"Install them with: sudo {installer} install {provided}"
    return f"Install them with your package manager. Debian's names for them are: {_debian_packages(missing)}"


if __name__ == "__main__":
    print(_debian_packages(missing_libraries(OFFSCREEN)))
