"""Load a CUDA kernel from the cache, or else build and test it in a subprocess.

Compiling holds the GIL, and a kernel that faults ruins its process's CUDA context, torch's part included.
"""

import contextlib
import hashlib
import pkgutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numba.misc.appdirs import user_cache_dir

from worldloom.errors import WorldloomError
from worldloom.universe import load
from worldloom.worlds import open_world
from worldloom.worlds.cuda.arguments import Launcher
from worldloom.worlds.cuda.towns import THREADS_PER_BLOCK, Kernel, move_in
from worldloom.worlds.cuda.trial import try_out
from worldloom.worlds.town.kernel import Task, digest

_PATIENCE = 600
"""The seconds that a build may take."""


@dataclass(frozen=True)
class Recipe:
    """How one CUDA kernel is built and tested."""

    name: str
    """The prefix of the kernel's file name in the cache."""
    import_path: str
    """Where another process finds this spec, as `module:attribute`."""
    function_path: str
    """The function that each thread runs, as `module:attribute`, so that only a build has to import numba-cuda."""
    digest: Callable[[], bytes]
    """Returns a hash of the sources outside this folder that the function is compiled from."""
    example: Callable[[], tuple[Any, ...]]
    """Returns arguments of the types that the kernel will be given, without using a GPU."""
    try_out: Callable[[Launcher, torch.device], None]
    """Raises WorldloomError unless the kernel agrees with the CPU's."""


def load_kernel(recipe: Recipe, device: torch.device) -> Launcher:
    """Return a tested kernel, building it if the cache lacks it. `device` must have an index. Errors propagate."""
    path = Path(user_cache_dir("worldloom", appauthor=False), f"{recipe.name}-{_edition(recipe, device)}.cubin")
    cubin = _read_whole(path)
    if cubin is None:
        cubin = _build_apart(recipe, device)
        with contextlib.suppress(OSError):  # without a cache, the next start builds it again
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(cubin + hashlib.sha256(cubin).digest())
    return _tried_out(recipe, cubin, device)


@cache
def kernel_or_obstacle(recipe: Recipe, device: torch.device) -> Launcher | str:
    """Return the kernel, or a message that says why there is none. A process tries once, unless memory ran out."""
    try:
        indexed = torch.device("cuda", torch.cuda.current_device()) if device.index is None else device
        return load_kernel(recipe, indexed)
    except WorldloomError as error:
        return str(error)
    except torch.OutOfMemoryError:
        raise
    except Exception as error:  # drivers and compilers fail in ways of their own, and the CPU can always stand in
        return f"setting the CUDA kernel up raised {type(error).__name__}: {error}"


def kernel_on(device: torch.device) -> Kernel:
    """Return the town's kernel. `device` must have an index. Errors propagate."""
    return town_kernel(load_kernel(TOWN, device))


def town_kernel(launcher: Launcher) -> Kernel:
    """Return a function that binds a batch of towns to the loaded kernel, with one thread for each world."""

    def kernel(*arguments: Any) -> Callable[[Task], None]:
        worlds = arguments[-1].shape[0]
        launches = {task: launcher.bind((task.value, *arguments), worlds, THREADS_PER_BLOCK) for task in Task}
        return lambda task: launches[task]()

    return kernel


TOWN = Recipe(
    name="town",
    import_path="worldloom.worlds.cuda.building:TOWN",
    function_path="worldloom.worlds.cuda.kernel:advance",
    digest=digest,
    example=lambda: (0, *move_in(open_world(load("village")), torch.device("cpu"))),
    try_out=lambda launcher, device: try_out(town_kernel(launcher), device, load("village")),
)


def _edition(recipe: Recipe, device: torch.device) -> str:
    try:
        versions = [metadata.version(name) for name in ("numba", "numba-cuda")]
    except metadata.PackageNotFoundError:
        raise WorldloomError("the `cuda` extra is not installed") from None
    sources = [source.read_bytes() for source in sorted(Path(__file__).parent.glob("*.py"))]
    facts = repr((versions, torch.cuda.get_device_capability(device))).encode()
    return hashlib.sha256(b"".join([recipe.digest(), *sources, facts])).hexdigest()[:16]


def _read_whole(path: Path) -> bytes | None:
    """Return cached machine code, or None if it is missing or fails its checksum.

    The driver takes no length with machine code, so it must never see a file that was cut short.
    """
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    cubin, checksum = stored[:-32], stored[-32:]
    return cubin if hashlib.sha256(cubin).digest() == checksum else None


def _build_apart(recipe: Recipe, device: torch.device) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "kernel.cubin")
        command = [sys.executable, "-P", "-m", __name__, recipe.import_path, str(device), str(out)]
        build = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_PATIENCE)
        if build.returncode:
            last_words = build.stderr.strip().rpartition("\n")[2]
            raise WorldloomError(f"building the CUDA kernel ended with status {build.returncode}: {last_words}")
        return out.read_bytes()


def _build(recipe: Recipe, device: torch.device) -> bytes:
    from worldloom.worlds.cuda.compiler import lower

    capability = torch.cuda.get_device_capability(device)
    library = lower(pkgutil.resolve_name(recipe.function_path), recipe.example(), capability)
    cubin = bytes(library.get_cubin(capability).code)
    _tried_out(recipe, cubin, device)
    return cubin


def _tried_out(recipe: Recipe, cubin: bytes, device: torch.device) -> Launcher:
    from worldloom.worlds.cuda.driver import LoadedKernel

    launcher = LoadedKernel(cubin, device)
    recipe.try_out(launcher, device)
    return launcher


if __name__ == "__main__":
    vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 names it as it loads, and NumPy 2.5 has dropped it
    Path(sys.argv[3]).write_bytes(_build(pkgutil.resolve_name(sys.argv[1]), torch.device(sys.argv[2])))
