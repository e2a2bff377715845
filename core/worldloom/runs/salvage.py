"""Repair a damaged metrics.sqlite by copying its readable rows. A fork gets its metrics in the same way."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.files import move, replacing, sync
from worldloom.ownership import DATABASE_SUFFIXES
from worldloom.runs.metrics import MetricLog, connect_to_read
from worldloom.runs.records import refuse_if_newer

_LAST_ID = 2**40
_OUT_OF_REACH = tuple(f"SQLITE_{name}" for name in ("BUSY", "CANTOPEN", "FULL", "IOERR", "PERM", "READONLY"))
_TABLES = {"metrics": (int, int, str, float), "marks": (int, int, str, str)}


def repair(path: Path) -> str | None:
    """Replace a damaged or missing file with what can be read of it, and return a notice. None if it is intact."""
    _unshare(path)
    if _is_sound(path, sqlite3.connect):
        return None
    draft, aside = path.with_suffix(".partial"), path.with_suffix(".damaged")
    _remove_database(draft)
    points = copy_metrics(path, draft)
    existed = path.exists()
    if existed:
        move(path, aside)
    _remove_database(path)
    move(draft, path)
    if not existed:
        return f"{path.name} was missing, so the curves begin again."
    return f"{path.name} was damaged. {points:,} points were saved from it, and it is kept as {aside.name}."


def copy_metrics(source: Path, target: Path, last_step: int = 2**62) -> int:
    """Copy the points and marks up to a step into a new file. Returns the number of points."""
    with closing(MetricLog(target)) as log, log.transaction() as database:
        for table in _TABLES:
            rows = (row for row in _readable_rows(source, table) if row[1] <= last_step)
            database.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", rows)
        return int(database.execute("SELECT count(*) FROM metrics").fetchone()[0])


def refuse_if_damaged(path: Path) -> None:
    if not _is_sound(path, connect_to_read):
        fault = "damaged" if path.exists() else "missing"
        raise WorldloomError(f"{path} is {fault}. Resuming the run saves what can be saved.")


def _unshare(path: Path) -> None:
    """Give the database files of its own. They are changed in place, so a `cp -al` snapshot must not share them."""
    for file in (path.with_name(path.name + suffix) for suffix in DATABASE_SUFFIXES):
        if file.is_file() and file.stat().st_nlink > 1:
            with replacing(file) as draft:
                shutil.copyfile(file, draft)
                sync(draft)


def _is_sound(path: Path, connect: Callable[[Path], sqlite3.Connection]) -> bool:
    """Whether the database exists and is undamaged. Raises OSError if it cannot be accessed, as on a full disk."""
    if not path.exists():
        return False
    with closing(connect(path)) as database:
        try:
            refuse_if_newer(path, database.execute("PRAGMA user_version").fetchone()[0])
            if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                return False
            odd = "typeof(step) != 'integer' OR typeof(name) != 'text' OR typeof(value) != 'real'"
            database.execute("SELECT DISTINCT name FROM metrics UNION SELECT kind || text FROM marks").fetchall()
            return database.execute(f"SELECT 1 FROM metrics WHERE {odd}").fetchone() is None
        except (sqlite3.DatabaseError, UnicodeError) as error:
            if getattr(error, "sqlite_errorname", "").startswith(_OUT_OF_REACH):
                raise OSError(str(error)) from error
            return False


def _readable_rows(path: Path, table: str) -> Iterator[tuple[Any, ...]]:
    """Yield a table's readable rows, by id. After a damaged page, ever longer skips look for the next good one."""
    with suppress(sqlite3.Error), closing(connect_to_read(path)) as database:
        database.text_factory = lambda text: text.decode(errors="replace")
        database.execute("PRAGMA writable_schema = ON")  # or a file that was cut short is refused as a whole
        last, leap = 0, 0
        while leap < _LAST_ID:
            try:
                for row in database.execute(f"SELECT * FROM {table} WHERE id > ? ORDER BY id", (last + leap,)):
                    if tuple(map(type, row)) == _TABLES[table] and last < row[0] < _LAST_ID:
                        last, leap = row[0], 0
                        yield row
                return
            except (sqlite3.DatabaseError, UnicodeError):
                leap = 2 * leap + 1


def _remove_database(path: Path) -> None:
    for suffix in DATABASE_SUFFIXES:
        path.with_name(path.name + suffix).unlink(missing_ok=True)
