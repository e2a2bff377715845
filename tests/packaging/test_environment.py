import itertools
import os
import re
import shutil
import signal
import sys
import tomllib
import venv
from pathlib import Path

import pytest
from worldloom_launcher import environment
from worldloom_launcher.messages import LaunchError

ROOT = Path(__file__).parents[2]


def is_whole(checkout):
    libraries = list(checkout.site_packages.glob("*library"))
    return bool(libraries) and all((library / "complete").exists() for library in libraries)


def test_a_second_start_installs_nothing_and_says_nothing(checkout):
    checkout.launch("--help")
    pip_calls = checkout.calls("pip")

    second = checkout.launch("--help")

    assert checkout.calls("pip") == pip_calls
    assert all("packaging/constraints.txt" in arguments for arguments in pip_calls)
    assert second.stderr == ""


def test_extras_are_installed_when_first_needed_and_then_kept(checkout):
    for command in ("validate", "bench", "validate", "test", "bench", "validate"):
        checkout.launch(command)

    for_tests = "bench,cluster,cuda,dev," if sys.platform == "linux" else "bench,cluster,dev,"
    assert checkout.installs() == [f".[{extras}gym,onnx,ragdoll]" for extras in ("", "bench,", for_tests)]
    assert len(checkout.calls("ensurepip")) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, PyPI's PyTorch has no CUDA")
def test_the_cuda_extra_is_added_once_there_is_an_nvidia_driver_and_a_visible_gpu(checkout):
    checkout.launch("--help", PATH=str(checkout.cwd), CUDA_VISIBLE_DEVICES="0")
    (checkout.cwd / "nvidia-smi").touch(0o755)
    checkout.launch("--help", PATH=str(checkout.cwd), CUDA_VISIBLE_DEVICES="")
    assert checkout.installs() == [".[gym,onnx,ragdoll]"]

    checkout.launch("--help", PATH=str(checkout.cwd), CUDA_VISIBLE_DEVICES="0")

    assert checkout.installs() == [".[gym,onnx,ragdoll]", ".[cuda,gym,onnx,ragdoll]"]


@pytest.mark.parametrize("name", ["pyproject.toml", "packaging/constraints.txt"])
def test_changed_requirements_are_installed_in_place(checkout, name):
    checkout.launch("bench")
    with (checkout.folder / name).open("a") as file:
        file.write("# changed\n")

    checkout.launch("--help")

    assert checkout.installs() == [".[bench,gym,onnx,ragdoll]", ".[bench,gym,onnx,ragdoll]"]
    assert len(checkout.calls("ensurepip")) == 1


def test_a_moved_checkout_is_installed_again(checkout):
    checkout.launch("--help")
    checkout.folder = checkout.folder.rename(checkout.folder.with_name("moved"))

    checkout.launch("--help")

    assert len(checkout.calls("worldloom")) == 2


@pytest.mark.parametrize(
    "lost", ["bin/python", "bin/worldloom", "pyvenv.cfg", "lib/*/site-packages/library", ".launcher/receipt*"]
)
def test_a_damaged_environment_is_made_again(checkout, lost):
    checkout.launch("--help")
    next(checkout.venv.glob(lost)).rename(checkout.cwd / "lost")

    checkout.launch("--help")

    assert len(checkout.calls("ensurepip")) == 2
    assert is_whole(checkout)


@pytest.mark.parametrize("stage", ["ensurepip", "download", "unpack"])
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_an_interrupted_install_recovers(checkout, stage, how):
    first = checkout.start_and_hold(stage, "--help")
    os.killpg(first.pid, signal.Signals[how])
    assert "Traceback" not in first.communicate(timeout=60)[1]
    assert first.returncode != 0

    checkout.launch("--help")

    assert is_whole(checkout)


def test_an_update_that_stops_half_way_is_not_trusted(checkout):
    checkout.launch("--help")
    checkout.launch("test", FAIL="unpack", status=1)

    checkout.launch("test")

    assert is_whole(checkout)


def test_an_update_that_cannot_download_leaves_the_install_usable(checkout):
    checkout.launch("--help")

    failed = checkout.launch("bench", FAIL="download", status=1)
    checkout.launch("--help", FAIL="download")

    assert "failed; pip gives the reason above" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert checkout.calls("worldloom") == [["--help"], ["--help"]]


def test_of_two_launchers_one_installs_and_the_other_waits(checkout):
    first = checkout.start_and_hold("unpack", "--help")
    second = checkout.start("--help")
    assert "Waiting" in second.stderr.readline()

    checkout.release()

    assert (first.wait(60), second.wait(60)) == (0, 0)
    assert checkout.installs() == [".[gym,onnx,ragdoll]"]


def test_a_pip_that_outlives_its_launcher_is_waited_for(checkout):
    first = checkout.start_and_hold("unpack", "--help")
    first.kill()
    first.wait(60)

    second = checkout.start("--help")

    assert "Waiting" in second.stderr.readline()
    checkout.release()
    assert second.wait(60) == 0
    assert is_whole(checkout)


def test_a_users_own_environment_is_added_to_and_never_cleared(checkout):
    venv.create(checkout.venv, symlinks=True)
    shutil.copy(checkout.folder / "pip.py", checkout.site_packages)
    (checkout.site_packages / "mine.py").touch()

    checkout.launch("--help", FAIL="unpack", status=1)
    checkout.launch("--help")

    assert (checkout.site_packages / "mine.py").exists()


def test_a_folder_that_is_no_environment_is_refused_and_kept(checkout):
    checkout.venv.mkdir()
    (checkout.venv / "notes.txt").write_text("mine")

    for _ in range(2):
        assert "Move it away" in checkout.launch("--help", status=1).stderr

    assert (checkout.venv / "notes.txt").read_text() == "mine"


def test_a_python_without_ensurepip_is_told_the_cure(checkout, monkeypatch):
    monkeypatch.setitem(sys.modules, "ensurepip", None)

    with pytest.raises(LaunchError, match=rf"apt-get install python3\.{sys.version_info.minor}-venv"):
        environment.Environment(checkout.folder).prepare()


def test_every_requirement_is_pinned_to_a_public_version():
    def name(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    required = [*project["dependencies"], *environment.BUILD_TOOLS, *itertools.chain(*extras.values())]
    pins = [line for line in (ROOT / environment.CONSTRAINTS).read_text().splitlines() if not line.startswith("#")]

    assert set(map(name, required)) - set(map(name, pins)) == {"worldloom"}
    assert [pin for pin in pins if not re.fullmatch(r"[\w.-]+==[\w.]+", pin)] == []
