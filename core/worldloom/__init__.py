"""Worldloom's public API.

Each name is imported on first use, so that `import worldloom` loads neither torch nor numba.
Importing it registers the bundled universes with Gymnasium.
"""

from importlib import import_module
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.registration import register_environments

__version__ = "0.1.0"

__all__ = ["WorldloomError", "load_policy", "make", "make_vec", "train"]

_LAZY_MODULES = {
    "make": "worldloom.worlds.environments",
    "make_vec": "worldloom.worlds.environments",
    "load_policy": "worldloom.deploy",
    "train": "worldloom.training",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module 'worldloom' has no attribute {name!r}")
    return getattr(import_module(_LAZY_MODULES[name]), name)


register_environments()
