"""Repair a damaged metrics.sqlite by copying its readable rows. A fork gets its metrics in the same way."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.files import atomic_write, move, sync
from worldloom.ownership import DATABASE_SUFFIXES
from worldloom.runs.metrics.log import MetricLog, connect_read_only
from worldloom.runs.storage.versioned_json import refuse_if_newer

_MAX_ID = 2**40
_ACCESS_ERRORS = tuple(f"SQLITE_{name}" for name in ("BUSY", "CANTOPEN", "FULL", "IOERR", "PERM", "READONLY"))
_COLUMN_TYPES = {"metrics": (int, int, str, float), "marks": (int, int, str, str)}


def repair_metrics(path: Path) -> str | None:
    """Replace a damaged or missing file with what can be read of it, and return a notice. None if it is intact."""
    _break_hard_links(path)
    if _is_intact(path, sqlite3.connect):
        return None
    draft, backup = path.with_suffix(".partial"), path.with_suffix(".damaged")
    _remove_database(draft)
    points = copy_metrics(path, draft)
    existed = path.exists()
    if existed:
        move(path, backup)
    _remove_database(path)
    move(draft, path)
    if not existed:
        return f"{path.name} was missing, so the curves begin again."
    return f"{path.name} was damaged. {points:,} points were saved from it, and it is kept as {backup.name}."


def copy_metrics(source: Path, target: Path, last_step: int = 2**62) -> int:
    """Copy the points and marks up to a step into a new file. Returns the number of points."""
    with closing(MetricLog(target)) as log, log.transaction() as database:
        for table in _COLUMN_TYPES:
            rows = (row for row in _readable_rows(source, table) if row[1] <= last_step)
            database.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", rows)
        return int(database.execute("SELECT count(*) FROM metrics").fetchone()[0])


def refuse_if_damaged(path: Path) -> None:
    if not _is_intact(path, connect_read_only):
        problem = "damaged" if path.exists() else "missing"
        raise WorldloomError(f"{path} is {problem}. Resuming the run saves what can be saved.")


def _break_hard_links(path: Path) -> None:
    """Give the database files of its own. They are changed in place, so a `cp -al` snapshot must not share them."""
    for file in (path.with_name(path.name + suffix) for suffix in DATABASE_SUFFIXES):
        if file.is_file() and file.stat().st_nlink > 1:
            with atomic_write(file) as draft:
                shutil.copyfile(file, draft)
                sync(draft)


def _is_intact(path: Path, connect: Callable[[Path], sqlite3.Connection]) -> bool:
    """Whether the database exists and is undamaged. Raises OSError if it cannot be accessed, as on a full disk."""
    if not path.exists():
        return False
    with closing(connect(path)) as database:
        try:
            refuse_if_newer(path, database.execute("PRAGMA user_version").fetchone()[0])
            if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                return False
            wrong_type = "typeof(step) != 'integer' OR typeof(name) != 'text' OR typeof(value) != 'real'"
            database.execute("SELECT DISTINCT name FROM metrics UNION SELECT kind || text FROM marks").fetchall()
            return database.execute(f"SELECT 1 FROM metrics WHERE {wrong_type}").fetchone() is None
        except (sqlite3.DatabaseError, UnicodeError) as error:
            if getattr(error, "sqlite_errorname", "").startswith(_ACCESS_ERRORS):
                raise OSError(str(error)) from error
            return False


def _readable_rows(path: Path, table: str) -> Iterator[tuple[Any, ...]]:
    """Yield a table's readable rows, by id. After a damaged page, ever longer skips look for the next good one."""
    with suppress(sqlite3.Error), closing(connect_read_only(path)) as database:
        database.text_factory = lambda text: text.decode(errors="replace")
        database.execute("PRAGMA writable_schema = ON")  # or a file that was cut short is refused as a whole
        last, skip = 0, 0
        while skip < _MAX_ID:
            try:
                for row in database.execute(f"SELECT * FROM {table} WHERE id > ? ORDER BY id", (last + skip,)):
                    if tuple(map(type, row)) == _COLUMN_TYPES[table] and last < row[0] < _MAX_ID:
                        last, skip = row[0], 0
                        yield row
                return
            except (sqlite3.DatabaseError, UnicodeError):
                skip = 2 * skip + 1


def _remove_database(path: Path) -> None:
    for suffix in DATABASE_SUFFIXES:
        path.with_name(path.name + suffix).unlink(missing_ok=True)
