"""Change a pack's YAML in place, touching as little of the text as possible.

A path is a file's stem, then keys and indices: ("bars", "bars", 0, "initial"). Values are plain Python data.
Every function returns a new source. Comments, order, quoting, line endings and encoding survive.
"""

from worldloom.universe.editing.operations import (
    can_edit,
    insert,
    locate,
    move,
    path_at,
    put,
    raw_value,
    remove,
    rename_key,
)

__all__ = ["can_edit", "insert", "locate", "move", "path_at", "put", "raw_value", "remove", "rename_key"]
