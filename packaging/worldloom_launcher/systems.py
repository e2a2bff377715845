"""Tell whether the pinned versions have wheels for this Python and system, before anything is downloaded."""

import platform
import re
import sys
from typing import NamedTuple

from worldloom_launcher.messages import LaunchError

NEWEST_PYTHON = (3, 14)
OLDEST_RELEASES = {
    ("linux", "x86_64"): (2, 34),
    ("linux", "aarch64"): (2, 39),
    ("darwin", "arm64"): (14,),
    ("win32", "AMD64"): (),
}
"""Of glibc or of macOS, by the system and the processor."""


class System(NamedTuple):
    name: str
    machine: str
    release: str
    """Of glibc or of macOS. Empty on other systems, and on a Linux with another C library."""
    python: tuple[int, int]


def this_system() -> System:
    library, version = platform.libc_ver()
    release = version if library == "glibc" else platform.mac_ver()[0]
    return System(sys.platform, platform.machine(), release, sys.version_info[:2])


def require_wheels(system: System) -> None:
    """Raise LaunchError, with the cure, where pip would fail or try to compile the libraries."""
    if system.python > NEWEST_PYTHON:
        raise LaunchError(
            f"The libraries that Worldloom installs have no wheels for Python {_dotted(system.python)}.\n"
            f"Run this command with Python 3.11 to {_dotted(NEWEST_PYTHON)} (https://www.python.org/downloads/)."
        )
    oldest = OLDEST_RELEASES.get((system.name, system.machine))
    if oldest is None:
        found, needed = (
            f"{system.name} on {system.machine}",
            "Linux on x86-64 or ARM64, Apple silicon, or Windows on x86-64",
        )
    elif tuple(map(int, re.findall(r"\d+", system.release))) < oldest:
        title = "macOS" if system.name == "darwin" else "glibc"
        found = f"{title} {system.release} on {system.machine}" if system.release else f"a system without {title}"
        needed = f"{title} {_dotted(oldest)} or later"
    else:
        return
    raise LaunchError(
        f"The libraries that Worldloom installs have no wheels for {found}. They need {needed}.\n"
        'Older versions of them may work here: see "Without the launcher" in docs/guides/install.md.'
    )


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
