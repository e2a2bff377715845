"""Find and load plug-ins, which other installed packages declare as entry points."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

from worldloom.errors import WorldloomError

Group = Literal["kinds", "learners"]


@cache
def installed(group: Group) -> dict[str, EntryPoint]:
    """Return the entry points of a group by plug-in name, without importing any plug-in."""
    return {point.name: point for point in _all_points().select(group=f"worldloom.{group}")}


def load_plugin(group: Group, name: str) -> Any:
    point = installed(group)[name]
    try:
        return point.load()
    except Exception as error:
        package = point.dist.name if point.dist else point.module
        raise WorldloomError(
            f"the plug-in {name} failed to load: {error}\nhint: update or uninstall {package}"
        ) from error


_all_points = cache(entry_points)
