"""The one table of migrations, which bring whatever an earlier release stored up to today's format.

Stored files are never rewritten. Whatever reads one passes its content through `migrate`, so the rest of the code
knows only today's format. To change a stored key, raise FORMAT, add a row to MIGRATIONS, and store new samples in
tests/promises.
"""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, TypeVar

from worldloom.migrations import format1

_Content = TypeVar("_Content")
Migration = Callable[..., Any]

FORMAT = 2
"""The format of the runs, sweeps, demonstrations and exported policies that this version writes."""

ABANDONED_RECORDINGS = "*.recording.partial"
"""The pattern of the half-written recordings that format 1 could leave behind, which a resumed run removes."""


def _lazy_migration(name: str) -> Migration:
    """Return a migration that lives with a kind of pack, and like the kind is imported only when needed."""
    return lambda *arguments: resolve_name(f"worldloom.kinds.{name}")(*arguments)


MIGRATIONS: dict[int, dict[str, Migration]] = {
    1: {
        "pack with bars.yaml": _lazy_migration("town.migrations:read_encoded_position"),
        "pack with gym.yaml": _lazy_migration("gym.migrations:keep_environment_as_trained"),
        "run.json": format1.migrate_manifest,
        "checkpoint.json": format1.migrate_checkpoint_record,
        "policy": format1.migrate_policy,
        "policy in a run": _lazy_migration("gym.migrations:add_observation_members"),
        "training": format1.migrate_training_state,
        "steering": format1.migrate_stage_commands,
        "metric name": format1.migrate_metric_name,
        "recording.json": format1.migrate_recording,
    },
}
"""For each format and each kind of stored content, the function that brings it to the next format.

Content that is not listed is the same in both. A pack's function returns the values to set in its text, which
`universe.storage.migrations` then applies.
"""


def migrations_for(key: str, stored_format: int) -> list[Migration]:
    """Return the migrations that content stored in that format needs, oldest first."""
    return [row[key] for number, row in MIGRATIONS.items() if number >= stored_format and key in row]


def migrate(key: str, content: _Content, stored_format: int, *context: Any) -> _Content:
    """Return stored content in today's format. Damaged content may raise LookupError, TypeError or ValueError."""
    for migration in migrations_for(key, stored_format):
        content = migration(content, *context)
    return content
