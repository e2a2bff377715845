"""Ask a kind for its own version of a part of the studio."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, NoReturn, ParamSpec, TypeVar

from worldloom.errors import WorldloomError
from worldloom.universe.kinds import Kind, StudioHook
from worldloom_studio.plugin_guard import PluginGuard

P = ParamSpec("P")
R = TypeVar("R")


def kind_hook(kind: Kind, hook: StudioHook, default: Callable[P, R]) -> Callable[P, R]:
    """Return the function or class that the kind names, or else `default`. A plug-in's fails with a WorldloomError."""
    if not (name := kind.studio_hooks.get(hook)):
        return default

    def call(*args: P.args, **kwargs: P.kwargs) -> Any:
        with PluginGuard(name, _fail):
            return resolve_name(name)(*args, **kwargs)

    return call


def _fail(message: str) -> NoReturn:
    raise WorldloomError(message)
