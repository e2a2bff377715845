"""Find and load plug-ins, which other installed packages declare as entry points."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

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
            f"the plug-in {name} failed to load: {error}\nhint: update or uninstall {package}"
        ) from error


_all_entry_points = cache(entry_points)
