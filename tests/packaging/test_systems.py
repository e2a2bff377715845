import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from worldloom_launcher import environment
from worldloom_launcher.messages import LaunchError
from worldloom_launcher.systems import System, require_wheels


@pytest.mark.parametrize(
    ("system", "words"),
    [
        (System("linux", "x86_64", "2.41", (3, 15)), "Python 3.15.\nRun this command with Python 3.11 to 3.14"),
        (System("darwin", "arm64", "13.6.1", (3, 12)), "macOS 13.6.1 on arm64. They need macOS 14 or later"),
        (System("darwin", "x86_64", "15.0", (3, 12)), "darwin on x86_64. They need .*Apple silicon"),
        (System("linux", "aarch64", "2.36", (3, 11)), "glibc 2.36 on aarch64. They need glibc 2.39 or later"),
        (System("linux", "x86_64", "2.4", (3, 11)), "glibc 2.34 or later"),
        (System("linux", "x86_64", "", (3, 11)), "a system without glibc"),
    ],
)
def test_a_system_without_wheels_is_told_so_before_anything_is_installed(tmp_path, monkeypatch, system, words):
    (tmp_path / "packaging").mkdir()
    for name in ("pyproject.toml", environment.CONSTRAINTS):
        (tmp_path / name).touch()
    monkeypatch.setattr(environment, "this_system", lambda: system)
    with pytest.raises(LaunchError, match=words):
        environment.Environment(tmp_path).prepare()
    assert not (tmp_path / ".venv" / "pyvenv.cfg").exists()


@pytest.mark.parametrize(
    "system",
    [
        System("linux", "x86_64", "2.34", (3, 11)),
        System("linux", "aarch64", "2.39", (3, 14)),
        System("darwin", "arm64", "26.0", (3, 13)),
        System("win32", "AMD64", "", (3, 12)),
    ],
)
def test_a_system_with_wheels_goes_ahead(system):
    assert require_wheels(system) is None


def test_the_declared_ranges_hold_the_pins_and_leave_out_what_cannot_work():
    root = Path(__file__).parents[2]
    declared = map(Requirement, tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"])
    ranges = {requirement.name.lower(): requirement.specifier for requirement in declared}
    lines = (root / environment.CONSTRAINTS).read_text().lower().replace("_", "-").splitlines()[1:]
    pins = dict(line.split("==") for line in lines)
    assert [name for name, allowed in ranges.items() if pins[name] not in allowed] == []
    major, minor, _ = pins["numba"].split(".")
    assert f"{major}.{int(minor) + 1}" not in ranges["numba"]
    assert "0.6.0" not in ranges["safetensors"]
    assert "6.9.3" not in ranges["pyside6-essentials"]
