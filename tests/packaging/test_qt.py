import re
import shutil
import subprocess
import sys
from pathlib import Path

import PySide6
import pytest
from worldloom_launcher import commands, qt
from worldloom_launcher.messages import LaunchError

from worldloom_studio.cli import app

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only on Linux does Qt need system libraries")


@pytest.fixture
def display(monkeypatch):
    def set_only(**variables):
        for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
            monkeypatch.setenv(name, variables.get(name, ""))

    return set_only


@pytest.mark.parametrize(
    ("variables", "platform"),
    [
        ({}, None),
        ({"DISPLAY": ":0"}, "xcb"),
        ({"DISPLAY": ":0", "WAYLAND_DISPLAY": "wayland-0"}, "wayland"),
        ({"DISPLAY": ":0", "QT_QPA_PLATFORM": "wayland;xcb"}, "xcb"),
        ({"QT_QPA_PLATFORM": "xcb"}, None),
        ({"QT_QPA_PLATFORM": "vnc"}, "vnc"),
    ],
)
def test_the_platform_follows_the_environment(display, variables, platform):
    display(**variables)

    assert qt.window_platform() == platform


@pytest.mark.parametrize(
    ("installer", "cure"),
    [
        ("apt-get", "sudo apt-get install libabsent1"),
        ("dnf", "sudo dnf install 'libabsent.so.1()(64bit)'"),
        (None, "Debian's names for them are: libabsent1"),
    ],
)
def test_a_missing_library_is_named_with_its_cure(monkeypatch, installer, cure):
    monkeypatch.setitem(qt.ALWAYS, "libabsent.so.1", "libabsent1")
    monkeypatch.setattr(shutil, "which", lambda name: name == installer)

    with pytest.raises(LaunchError, match=rf"missing: libabsent\.so\.1\n.*{re.escape(cure)}$"):
        qt.require_libraries(qt.OFFSCREEN)


@pytest.mark.parametrize(
    ("table", "blocked"),
    [
        (qt.BY_PLATFORM["xcb"], {"", "village", "open", "open maze"}),
        (qt.ALWAYS, {"", "village", "open", "open maze", "export run --video a.mp4"}),
    ],
)
def test_a_missing_library_blocks_only_the_commands_that_need_it(monkeypatch, display, table, blocked):
    display(DISPLAY=":0")
    monkeypatch.setitem(table, "libabsent.so.1", "libabsent1")
    monkeypatch.setattr(commands.Environment, "prepare", lambda *_: None)
    monkeypatch.setattr(commands, "hand_over", lambda _: 0)
    lines = ["", "village", "open maze", "export run --video a.mp4", "validate village", "--help", "open --help"]
    lines += [command.name for command in app.registered_commands]

    assert {line for line in lines if commands.main(line.split()) == 1} == blocked


@pytest.mark.skipif(not shutil.which("readelf"), reason="readelf is not installed")
@pytest.mark.parametrize("platform", ["offscreen", "xcb", "wayland"])
def test_the_tables_list_what_the_installed_wheel_links_against(platform):
    wheel = Path(PySide6.__file__).parent / "Qt"

    def system_libraries(binary):
        listing = subprocess.check_output(["readelf", "--dynamic", binary], text=True)
        for name in re.findall(r"\(NEEDED\).*\[(.+)\]", listing):
            bundled = wheel / "lib" / name
            yield from system_libraries(bundled) if bundled.exists() else [name]

    linked = {
        *system_libraries(wheel / "lib" / "libQt6Widgets.so.6"),
        *system_libraries(wheel / "plugins" / "platforms" / f"libq{platform}.so"),
    }
    runtime = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")

    assert {name for name in linked if not runtime.match(name)} == set(qt.ALWAYS | qt.BY_PLATFORM.get(platform, {}))
