"""Describe this installation for the About box and bug reports: versions, plug-ins and hardware."""

import os
import platform
import sys
from collections.abc import Generator, Iterator
from importlib.metadata import PackageNotFoundError, version

import psutil

import worldloom
from worldloom.plugins import installed_plugins
from worldloom_studio.models.formatting import pluralise

_LIBRARIES = ("torch", "numpy", "numba", "PySide6-Essentials", "pyqtgraph", "gymnasium", "pydantic", "imageio-ffmpeg")
_OPTIONAL_LIBRARIES = ("mujoco", "ray", "onnx", "onnxruntime", "numba-cuda", "tensorboard", "pygame-ce")


def report_lines() -> Generator[str, None, None]:
    """Yield the report a line at a time. The devices come last, because querying them loads torch."""
    yield f"worldloom {worldloom.__version__}" + " (stand-alone)" * getattr(sys, "frozen", False)
    yield f"Python {platform.python_version()} on {platform.platform()}"
    yield f"Libraries: {_versions(_LIBRARIES)}"
    yield f"Optional: {_versions(_OPTIONAL_LIBRARIES) or 'none'}"
    if plugins := [*installed_plugins("kinds"), *installed_plugins("learners"), *installed_plugins("encoders")]:
        yield f"Plug-ins: {', '.join(plugins)}"
    yield f"CPU: {pluralise(os.cpu_count() or 1, 'core')}, {psutil.virtual_memory().total / 2**30:.0f} GiB of memory"
    try:
        yield f"GPU: {', '.join(_gpus()) or 'none that PyTorch can use'}"
    except (ImportError, OSError, RuntimeError) as error:
        yield f"GPU: unknown, as PyTorch failed: {error}"


def _versions(names: tuple[str, ...]) -> str:
    found = []
    for name in names:
        try:
            found.append(f"{name} {version(name)}")
        except PackageNotFoundError:
            continue
    return ", ".join(found)


def _gpus() -> Iterator[str]:
    import torch

    for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0):
        properties = torch.cuda.get_device_properties(index)
        yield f"{properties.name} ({properties.total_memory / 2**30:.0f} GiB, CUDA {torch.version.cuda})"
    if torch.backends.mps.is_available():
        yield "Apple (MPS)"
