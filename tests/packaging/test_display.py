"""A system library that Qt lacks is named, with its own package."""

import subprocess
import sys

import pytest
from worldloom_launcher import qt

from worldloom.errors import WorldloomError
from worldloom_studio import display

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only on Linux does Qt need system libraries")


@pytest.fixture
def lacking(monkeypatch):
    """Qt fails to start, and ldd finds that the binaries of one name lack those libraries."""

    def lack(binary, *libraries):
        def run(command, **_):
            missing = libraries if command[0] == "ldd" and command[1].name == binary else ()
            listing = "".join(f"\t{name} => not found\n" for name in missing) + "\tlibc.so.6 => /lib/libc.so.6 (0x1)\n"
            complaint = "xcb-cursor0 or libxcb-cursor0 is needed\ncould not connect to display"
            return subprocess.CompletedProcess(command, 1, listing, complaint)

        monkeypatch.setattr(display.subprocess, "run", run)

    for name, value in {"DISPLAY": ":0", "WAYLAND_DISPLAY": "", "QT_QPA_PLATFORM": ""}.items():
        monkeypatch.setenv(name, value)
    return lack


def test_every_missing_library_is_named_with_its_own_package(lacking):
    lacking("libqxcb.so", "libxcb-icccm.so.4", "libxkbcommon-x11.so.0")
    with pytest.raises(WorldloomError, match=r"apt-get install libxcb-icccm4 libxkbcommon-x11-0$") as raised:
        display.require_window_system()
    assert "cursor" not in str(raised.value)


def test_a_library_of_a_platform_that_is_not_in_use_is_not_blamed(lacking, monkeypatch):
    lacking("libqxcb.so", "libxcb-icccm.so.4")
    monkeypatch.setenv("QT_QPA_PLATFORM", "wayland")
    with pytest.raises(WorldloomError, match="cannot open a window: could not connect to display"):
        display.require_window_system()


def test_a_failed_import_of_qt_names_the_library(lacking):
    lacking("QtGui.abi3.so", "libEGL.so.1")
    with pytest.raises(WorldloomError, match=r"install libegl1$"), display.explain_missing_libraries():
        raise ImportError("libEGL.so.1: cannot open shared object file", path="PySide6/QtGui.abi3.so")


def test_the_studio_and_the_launcher_name_the_same_packages():
    packages = qt.ALWAYS | qt.BY_PLATFORM["xcb"] | qt.BY_PLATFORM["wayland"]
    assert {library: display.debian_package(library) for library in packages} == packages
