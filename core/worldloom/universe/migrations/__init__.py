"""Give a pack that an earlier release stored the meaning that it had then.

Stored files are never rewritten: a pack is migrated in memory whenever it is read. A migration leaves the state of a
world as it was, array for array, because checkpoints and recordings hold such states.
"""

from worldloom.universe.migrations.table import MIGRATIONS, migrated

__all__ = ["MIGRATIONS", "migrated"]
