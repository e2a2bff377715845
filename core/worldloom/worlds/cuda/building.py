"""Get a kernel that works on a device: from the cache, or else built and tried out in a process of its own.

Compiling holds the GIL, and a kernel that faults ruins its process's CUDA context, torch's part included.
"""

import contextlib
import hashlib
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import torch
from numba.misc.appdirs import user_cache_dir

from worldloom.errors import WorldloomError
from worldloom.universe import load
from worldloom.worlds import open_world
from worldloom.worlds.cuda.towns import Kernel, move_in
from worldloom.worlds.cuda.trial import try_out
from worldloom.worlds.town.kernel import digest

_PATIENCE = 600
"""Seconds."""


def kernel_on(device: torch.device) -> Kernel:
    """`device` has an index. Raises whatever goes wrong."""
    path = Path(user_cache_dir("worldloom", appauthor=False), f"town-{_edition(device)}.cubin")
    cubin = _read_whole(path)
    if cubin is None:
        cubin = _build_apart(device)
        with contextlib.suppress(OSError):  # without a cache, the next start builds it again
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(cubin + hashlib.sha256(cubin).digest())
    return _tried_out(cubin, device)


def _edition(device: torch.device) -> str:
    try:
        versions = [metadata.version(name) for name in ("numba", "numba-cuda")]
    except metadata.PackageNotFoundError:
        raise WorldloomError("the `cuda` extra is not installed") from None
    sources = [source.read_bytes() for source in sorted(Path(__file__).parent.glob("*.py"))]
    facts = repr((versions, torch.cuda.get_device_capability(device))).encode()
    return hashlib.sha256(b"".join([digest(), *sources, facts])).hexdigest()[:16]


def _read_whole(path: Path) -> bytes | None:
    """The driver takes no length with machine code, so it must never see a file that was cut short."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    cubin, checksum = stored[:-32], stored[-32:]
    return cubin if hashlib.sha256(cubin).digest() == checksum else None


def _build_apart(device: torch.device) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "town.cubin")
        command = [sys.executable, "-P", "-m", __name__, str(device), str(out)]
        build = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_PATIENCE)
        if build.returncode:
            last_words = build.stderr.strip().rpartition("\n")[2]
            raise WorldloomError(f"building the CUDA kernel ended with status {build.returncode}: {last_words}")
        return out.read_bytes()


def _build(device: torch.device) -> bytes:
    from worldloom.worlds.cuda.compiler import lower

    capability = torch.cuda.get_device_capability(device)
    example = move_in(open_world(load("village")), torch.device("cpu"))
    cubin = bytes(lower(*example, capability).get_cubin(capability).code)
    _tried_out(cubin, device)
    return cubin


def _tried_out(cubin: bytes, device: torch.device) -> Kernel:
    from worldloom.worlds.cuda.driver import LoadedKernel

    kernel = LoadedKernel(cubin, device)
    try_out(kernel, device, load("village"))
    return kernel


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(_build(torch.device(sys.argv[1])))
