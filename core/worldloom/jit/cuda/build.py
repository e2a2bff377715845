"""Load a CUDA kernel from the cache, or else build and test it in a subprocess.

Compiling holds the GIL, and a kernel that faults ruins its process's CUDA context, torch's part included.
"""

import contextlib
import hashlib
import pkgutil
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
from worldloom.jit.cache_key import source_hash
from worldloom.jit.cuda.arguments import DeviceArray, KernelLauncher
from worldloom.processes import ChildProcess, report

_BUILD_TIMEOUT = 600
"""The seconds that a build may take."""


@dataclass(frozen=True)
class CudaKernelSpec:
    """How one CUDA kernel is built and tested."""

    name: str
    """The prefix of the kernel's file name in the cache."""
    import_path: str
    """Where another process finds this spec, as `module:attribute`."""
    function_path: str
    """The function that each thread runs, as `module:attribute`, so that only a build has to import numba-cuda."""
    example_arguments: Callable[[], tuple[Any, ...]]
    """Returns arguments of the types that the kernel will be given, without using a GPU."""
    self_test: Callable[[KernelLauncher, torch.device], None]
    """Raises WorldloomError unless the kernel agrees with the CPU's."""


def load_kernel(spec: CudaKernelSpec, device: torch.device) -> KernelLauncher:
    """Return a tested kernel, building it if the cache lacks it. `device` must have an index. Errors propagate."""
    path = Path(user_cache_dir("worldloom", appauthor=False), f"{spec.name}-{_cache_key(spec, device)}.cubin")
    cubin = _read_cached(path)
    if cubin is None:
        cubin = _build_in_subprocess(spec, device)
        with contextlib.suppress(OSError):  # without a cache, the next start builds it again
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(cubin + hashlib.sha256(cubin).digest())
    return _load_and_test(spec, cubin, device)


@cache
def kernel_or_error(spec: CudaKernelSpec, device: torch.device) -> KernelLauncher | str:
    """Return the kernel, or a message that says why there is none. A process tries once, unless memory ran out."""
    try:
        indexed = torch.device("cuda", torch.cuda.current_device()) if device.index is None else device
        return load_kernel(spec, indexed)
    except WorldloomError as error:
        return str(error)
    except torch.OutOfMemoryError:
        raise
    except Exception as error:  # drivers and compilers fail in ways of their own, and the CPU can always stand in
        return f"setting the CUDA kernel up raised {type(error).__name__}: {error}"


def _cache_key(spec: CudaKernelSpec, device: torch.device) -> str:
    try:
        versions = [metadata.version(name) for name in ("numba", "numba-cuda")]
    except metadata.PackageNotFoundError:
        raise WorldloomError("the `cuda` extra is not installed") from None
    sources = [source_hash(module) for module in (spec.function_path.partition(":")[0], f"{__package__}.compiler")]
    inputs = sources, _layout_of(spec.example_arguments()), versions, torch.cuda.get_device_capability(device)
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]


def _layout_of(argument: Any) -> Any:
    """Return how an argument's arrays lie in memory. The machine code depends on that, but its source does not say."""
    if isinstance(argument, DeviceArray):
        return argument.dtype, len(argument.shape), argument.order
    return [_layout_of(field) for field in argument] if isinstance(argument, tuple) else None


def _read_cached(path: Path) -> bytes | None:
    """Return cached machine code, or None if it is missing or fails its checksum.

    The driver takes no length with machine code, so it must never see a file that was cut short.
    """
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    cubin, checksum = stored[:-32], stored[-32:]
    return cubin if hashlib.sha256(cubin).digest() == checksum else None


def _build_in_subprocess(spec: CudaKernelSpec, device: torch.device) -> bytes:
    with ChildProcess(f"{__name__}:_report_build") as process:
        try:
            (cubin,) = process.call(spec.import_path, str(device), timeout=_BUILD_TIMEOUT)
        except WorldloomError as error:
            raise WorldloomError(f"the CUDA kernel could not be built: {error}") from None
    return bytes.fromhex(cubin)


def _report_build(import_path: str, device: str) -> None:
    """In a child process, build and test a kernel, and report its machine code."""
    vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 names it as it loads, and NumPy 2.5 has dropped it
    report(_build(pkgutil.resolve_name(import_path), torch.device(device)).hex())


def _build(spec: CudaKernelSpec, device: torch.device) -> bytes:
    from worldloom.jit.cuda.compiler import compile_kernel

    capability = torch.cuda.get_device_capability(device)
    library = compile_kernel(pkgutil.resolve_name(spec.function_path), spec.example_arguments(), capability)
    cubin = bytes(library.get_cubin(capability).code)
    _load_and_test(spec, cubin, device)
    return cubin


def _load_and_test(spec: CudaKernelSpec, cubin: bytes, device: torch.device) -> KernelLauncher:
    from worldloom.jit.cuda.driver import LoadedKernel

    launcher = LoadedKernel(cubin, device)
    spec.self_test(launcher, device)
    return launcher
