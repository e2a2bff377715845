"""Keep the checkout's `.venv` installed and in step with the project.

A receipt records the last install that finished. Checking it starts no process, so a start with
nothing to install is not delayed. An environment that the launcher did not make is only added to.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence, Set
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from worldloom_launcher.lock import locked
from worldloom_launcher.messages import LaunchError, say
from worldloom_launcher.processes import run
from worldloom_launcher.systems import require_wheels, this_system

WINDOWS = sys.platform == "win32"
CONSTRAINTS = "packaging/constraints.txt"
USUAL_EXTRAS = frozenset({"gym", "onnx", "ragdoll"})

# Constraints do not reach pip's isolated builds, so the build tools live in the environment itself.
# pip is among them because older ones show no progress while they unpack.
BUILD_TOOLS = ("pip", "hatchling", "editables")

STARTING_MODULES = (
    "worldloom_studio.cli",
    "worldloom.training",
    "numba.np.arraymath",
    "worldloom_studio.ui.shell.main_window",
)


class Receipt(NamedTuple):
    """What an install that finished was asked for, and what it left."""

    checkout: str
    inputs: str  # a digest of the files that decide what is installed
    extras: list[str]
    modules: list[str]  # the names in site-packages, without their versions' metadata


class Environment:
    """The virtual environment of one checkout."""

    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout
        self.folder = checkout / ".venv"
        self._records = self.folder / ".launcher"
        self._receipt = self._records / "receipt-v1.json"
        self._made_here = self._records / "made-by-launcher"
        self._unfinished = self._records / "unfinished"  # lists site-packages as it was before pip began

    def program(self, name: str) -> Path:
        return self.folder / "Scripts" / f"{name}.exe" if WINDOWS else self.folder / "bin" / name

    def prepare(self, extras: Set[str] = frozenset()) -> None:
        """Install the project with these extras, unless that is done already."""
        extras = extras | USUAL_EXTRAS | ({"cuda"} if _has_nvidia_driver() else set())
        if self._is_ready(extras):
            return
        self._records.mkdir(parents=True, exist_ok=True)
        with locked(self._records / "lock") as lock:
            if not self._is_ready(extras):
                self._install(extras, lock)

    def _is_ready(self, extras: Set[str]) -> bool:
        receipt = self._sound_receipt()
        return receipt is not None and receipt.inputs == self._inputs() and extras <= set(receipt.extras)

    def _sound_receipt(self) -> Receipt | None:
        """The receipt, unless the environment has since been moved, damaged or left half changed."""
        try:
            receipt = Receipt(**json.loads(self._receipt.read_bytes()))
        except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
            return None
        contents = self._contents()
        half_changed = self._unfinished.exists() and self._unfinished.read_text() != json.dumps(contents)
        essentials = (self.folder / "pyvenv.cfg", self.program("python"), self.program("worldloom"))
        whole = all(path.exists() for path in essentials) and set(receipt.modules) <= set(contents)
        return receipt if whole and not half_changed and receipt.checkout == str(self.checkout) else None

    def _install(self, extras: Set[str], lock: Sequence[int]) -> None:
        inputs = self._inputs()
        if receipt := self._sound_receipt():
            say(f"Updating {self.folder}.")
            extras = extras | set(receipt.extras)
        elif self._is_ours():
            # pip takes a half-unpacked package for an installed one, so only a new start is safe.
            self._rebuild(lock)
        else:
            self._adopt()

        self._unfinished.write_text(json.dumps(self._contents()))
        # Compiling every module would take half of the time, and few of them are ever imported.
        install = ("pip", "install", "--disable-pip-version-check", "--no-compile", "--constraint", CONSTRAINTS)
        project = f".[{','.join(sorted(extras))}]"
        self._step("Installing the build tools", (*install, *BUILD_TOOLS), lock)
        self._step("Installing Worldloom's libraries", (*install, "--no-build-isolation", "--editable", project), lock)
        self._compile_what_it_starts_with()

        modules = [name for name in self._contents() if not name.endswith(".dist-info")]
        self._receipt.write_text(json.dumps(Receipt(str(self.checkout), inputs, sorted(extras), modules)._asdict()))
        self._unfinished.unlink()
        say("Worldloom is installed.\n")

    def _compile_what_it_starts_with(self) -> None:
        """Python would by itself, unless PYTHONDONTWRITEBYTECODE is set; then every start would take twice as long."""
        if os.environ.get("PYTHONDONTWRITEBYTECODE"):
            imports = f"import {', '.join(STARTING_MODULES)}"
            subprocess.run((self.program("python"), "-I", "-c", imports), capture_output=True)

    def _is_ours(self) -> bool:
        empty = list(self.folder.iterdir()) == [self._records]
        return empty or (self._made_here.exists() and not self.folder.is_symlink())

    def _rebuild(self, lock: Sequence[int]) -> None:
        require_wheels(this_system())
        if not (find_spec("venv") and find_spec("ensurepip")):
            raise LaunchError(
                "This Python cannot make a virtual environment: its venv or ensurepip module is missing.\n"
                f"On Debian and Ubuntu, run: sudo apt-get install python3.{sys.version_info.minor}-venv\n"
                "Elsewhere, install a complete Python from https://www.python.org/downloads/"
            )
        import venv

        if self._made_here.exists():
            say(f"{self.folder} is unfinished, damaged or was moved. Making it again.")
        else:
            say(f"Setting up Worldloom in {self.folder}. This happens once, and can take a few minutes.")
        self._made_here.touch()
        self._receipt.unlink(missing_ok=True)
        for path in set(self.folder.iterdir()) - {self._records}:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        venv.create(self.folder, symlinks=not WINDOWS)
        self._step("Installing pip", ("ensurepip", "--default-pip"), lock)

    def _adopt(self) -> None:
        probe = "import pip, sys; sys.exit(sys.version_info < (3, 11) or sys.prefix == sys.base_prefix)"
        python = self.program("python")
        if not python.exists() or subprocess.run((python, "-I", "-c", probe), capture_output=True).returncode != 0:
            raise LaunchError(
                f"{self.folder} is not a working environment with pip and Python 3.11 or later.\n"
                "The launcher did not make it, and will not delete it. Move it away and run this command again."
            )
        say(f"Installing into {self.folder}, which the launcher did not make. Nothing else in it is removed.")

    def _step(self, title: str, module: Sequence[str], lock: Sequence[int]) -> None:
        say(f"\n==> {title}")
        # With PYTHONPATH in force, pip would count packages outside the environment as installed.
        if run((self.program("python"), "-E", "-m", *module), cwd=self.checkout, stdout=sys.stderr, keep=lock) != 0:
            raise LaunchError(
                f"\n{title} failed; pip gives the reason above.\n"
                "Check the network and the free disk space, then run this command again.\n"
                "If pip found no matching version, see the supported systems in docs/guides/install.md."
            )

    def _inputs(self) -> str:
        files = (self.checkout / "pyproject.toml", self.checkout / CONSTRAINTS)
        return hashlib.sha256(b"\0".join(path.read_bytes() for path in files)).hexdigest()

    def _contents(self) -> list[str]:
        pattern = "Lib/site-packages/*" if WINDOWS else "lib/python*/site-packages/*"
        return sorted(path.name for path in self.folder.glob(pattern) if path.name != "__pycache__")


def _has_nvidia_driver() -> bool:
    """Only on Linux is PyPI's PyTorch built for CUDA. An empty CUDA_VISIBLE_DEVICES hides every GPU from it."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") == ""
    return sys.platform == "linux" and not hidden and shutil.which("nvidia-smi") is not None
