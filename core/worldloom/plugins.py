"""Find and load plug-ins, which other installed packages declare as entry points, and say where one has failed."""

import traceback
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import Any, Literal, get_args

from worldloom.errors import WorldloomError

PluginGroup = Literal["kinds", "learners", "encoders"]

BUILT_IN_KINDS = (
    {
        **dict.fromkeys(("bars", "affordances", "substrate"), "worldloom.kinds.town.kind:TOWN"),
        "gym": "worldloom.kinds.gym.kind:GYM",
    },
    {
        "board": "worldloom.kinds.board.kind:BOARD",
        "tiles": "worldloom.kinds.tiles.kind:TILES",
        "body": "worldloom.kinds.ragdoll.kind:RAGDOLL",
    },
)
"""The entry points of the kinds that come with Worldloom, in two ranks. As a plug-in's, each is named after a file that
marks such a pack. They are listed here because a checkout and the frozen application have no package metadata."""


@cache
def installed_plugins(group: PluginGroup) -> dict[str, EntryPoint]:
    """Return the entry points of a group by plug-in name, without importing any plug-in."""
    return {entry_point.name: entry_point for entry_point in _all_entry_points().select(group=f"worldloom.{group}")}


def load_plugin(group: PluginGroup, name: str) -> Any:
    entry_point = installed_plugins(group)[name]
    try:
        return entry_point.load()
    except Exception as error:
        package = entry_point.dist.name if entry_point.dist else entry_point.module
        raise WorldloomError(
            f"the plug-in {name} failed to load{_place_in_plugin(error)}: {error}\nhint: update or uninstall {package}"
        ) from error


def import_named(target: str, subject: str) -> Any:
    """Import what `module:name` stands for. The `subject` says, for the error's message, what gave that name."""
    try:
        return resolve_name(target)
    except (AttributeError, ImportError, ValueError) as error:
        raise WorldloomError(f"{subject} cannot be imported{_place_in_plugin(error)}: {error}") from error


def plugin_versions(**names: list[str]) -> dict[str, str]:
    """Return the version of each package that provides one of these plug-ins, which are given by their group."""
    points = [installed_plugins(group).get(name) for group in get_args(PluginGroup) for name in names.get(group, ())]
    return {point.dist.name: point.dist.version for point in points if point and point.dist}


def wrong_group_hint(group: PluginGroup, name: str) -> str | None:
    """Return a hint if a package declares that name in another of Worldloom's groups, or in a misspelt one."""
    for point in _all_entry_points().select(name=name):
        if point.group.startswith("worldloom") and point.group != f"worldloom.{group}":
            return f'Its entry point is in the group "{point.group}", and belongs in "worldloom.{group}".'
    return None


def describe_plugin_failure(error: BaseException) -> str | None:
    """Return a message for an exception that came out of a plug-in's code, or None if no plug-in had a part in it."""
    place = _place_in_plugin(error)
    if place or (isinstance(error, AttributeError) and _is_plugin_module(type(error.obj).__module__)):
        return f"a plug-in failed{place}: {type(error).__name__}: {error}"
    return None


def _place_in_plugin(error: BaseException) -> str:
    """Return a phrase for the last line of a plug-in that the exception passed through, or "" if there is none."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if _is_plugin_module(frame.f_globals.get("__name__") or ""):
            return f" at line {line} of {frame.f_code.co_filename}"
    return ""


def _is_plugin_module(module: str) -> bool:
    points = (point for group in get_args(PluginGroup) for point in installed_plugins(group).values())
    return module.partition(".")[0] in {point.module.partition(".")[0] for point in points} - {__package__}


_all_entry_points = cache(entry_points)
