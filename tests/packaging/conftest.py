import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

PACKAGING = Path(__file__).parents[2] / "packaging"
sys.path.insert(0, str(PACKAGING))


class Checkout:
    """A copy of the launcher beside a stand-in for pip, which `python -m pip` finds before the real one."""

    def __init__(self, folder, cwd):
        self.folder = folder
        self.cwd = cwd
        self.started = []

    @property
    def venv(self):
        return self.folder / ".venv"

    @property
    def site_packages(self):
        return next(self.venv.glob("lib/python*/site-packages"))

    def start(self, *arguments, **variables):
        inherited = {name: value for name, value in os.environ.items() if not re.search("DISPLAY|QT_|PYTHONPATH", name)}
        process = subprocess.Popen(
            [sys.executable, self.folder / "packaging" / "launch.py", *arguments],
            cwd=self.cwd,
            env=inherited | {"CALLS": str(self.cwd / "calls"), "CUDA_VISIBLE_DEVICES": ""} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def launch(self, *arguments, status=0, **variables):
        process = self.start(*arguments, **variables)
        stdout, stderr = process.communicate(timeout=60)
        assert process.returncode == status, stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def start_and_hold(self, stage, *arguments):
        """Start the launcher, and return once a stand-in waits at `stage`. It goes on after `release()`."""
        process = self.start(*arguments, HOLD=stage)
        deadline = time.monotonic() + 60
        while not (self.cwd / "held").exists():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return process

    def release(self):
        (self.cwd / "held").unlink(missing_ok=True)

    def calls(self, program):
        lines = (self.cwd / "calls").read_text().splitlines()
        return [arguments for name, *arguments in map(json.loads, lines) if name == program]

    def installs(self):
        return [arguments[-1] for arguments in self.calls("pip") if "--editable" in arguments]


@pytest.fixture
def checkout(tmp_path):
    if sys.platform == "win32":
        pytest.skip("the stand-in programs are POSIX scripts")
    folder, cwd = tmp_path / "my checkout", tmp_path / "elsewhere"
    shutil.copytree(PACKAGING, folder / "packaging")
    shutil.copy(PACKAGING.parent / "pyproject.toml", folder)
    for module in ("pip", "ensurepip"):
        shutil.copy(Path(__file__).with_name("stand_in.py"), folder / f"{module}.py")
    cwd.mkdir()
    checkout = Checkout(folder, cwd)
    yield checkout
    checkout.release()
    for process in checkout.started:
        with process:
            process.kill()
