"""The metric log, metrics.sqlite: named curves over the steps of a run, and marks for events such as edits."""

import math
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PurePath
from typing import Literal, Protocol
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.files import wrap_io_errors
from worldloom.migrations import FORMAT, migrate
from worldloom.ownership import DATABASE_SUFFIXES, refuse_links
from worldloom.runs.storage.versioned_json import refuse_if_newer

Curve = tuple[NDArray[np.int64], NDArray[np.float64]]
"""The steps and the values of one metric."""
Curves = dict[str, Curve]
MarkKind = Literal["edit", "stage", "phase"]

_BUSY_TIMEOUT_SECONDS = 60
"""Turning write-ahead logging on waits for whoever is reading the stopped run, as a long export does."""

# Write-ahead logging lets readers in beside the writer. AUTOINCREMENT never reuses an id, so an id is a cursor.
_SETUP_SQL = f"""
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    BEGIN;
    PRAGMA user_version = {FORMAT};
    CREATE TABLE IF NOT EXISTS metrics (
        id INTEGER PRIMARY KEY AUTOINCREMENT, step INTEGER NOT NULL, name TEXT NOT NULL, value REAL NOT NULL
    );
    CREATE TABLE IF NOT EXISTS marks (
        id INTEGER PRIMARY KEY AUTOINCREMENT, step INTEGER NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL
    );
    COMMIT;
"""


@dataclass(frozen=True)
class Mark:
    """A moment at which the pack was edited, the stage changed, or imitation gave way to reinforcement."""

    step: int
    kind: MarkKind
    text: str


class MetricSink(Protocol):
    """A second destination for a log's metrics and marks, such as TensorBoard."""

    def append(self, step: int, metrics: Mapping[str, float]) -> None: ...
    def mark(self, mark: Mark) -> None: ...


class MetricLog:
    """The writer of metrics.sqlite. It may move between threads, but serves one at a time."""

    def __init__(self, path: Path) -> None:
        self.mirror: MetricSink | None = None
        self._connect(path)

    def reopen_at(self, path: Path) -> None:
        """Reconnect at the path that the file was moved to, as SQLite finds its write-ahead log by name."""
        self._database.close()
        self._connect(path)

    def append(self, step: int, metrics: Mapping[str, float]) -> None:
        finite = {name: float(value) for name, value in metrics.items() if math.isfinite(value)}
        with self.transaction() as database:
            rows = [(step, name, value) for name, value in finite.items()]
            database.executemany("INSERT INTO metrics (step, name, value) VALUES (?, ?, ?)", rows)
        if self.mirror:
            self.mirror.append(step, finite)

    def mark(self, step: int, kind: MarkKind, text: str) -> None:
        with self.transaction() as database:
            database.execute("INSERT INTO marks (step, kind, text) VALUES (?, ?, ?)", (step, kind, text))
        if self.mirror:
            self.mirror.mark(Mark(step, kind, text))

    def rewind(self, points_step: int, marks_step: int | None = None) -> int:
        """Delete the points and marks after these steps, to be trained again. Return the last step that was logged."""
        with self.transaction() as database:
            (reached,) = database.execute("SELECT coalesce(max(step), 0) FROM metrics").fetchone()
            database.execute("DELETE FROM metrics WHERE step > ?", (points_step,))
            database.execute("DELETE FROM marks WHERE step > ?", (points_step if marks_step is None else marks_step,))
        return int(reached)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with wrap_io_errors(self._action, sqlite3.Error), self._database:
            yield self._database

    def close(self) -> None:
        # Without its log the file can be read in a read-only folder. A reader that has it open prevents the change.
        with closing(self._database), suppress(sqlite3.OperationalError):
            self._database.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")

    def _connect(self, path: Path) -> None:
        self._action = f"write {path}"
        with wrap_io_errors(self._action, sqlite3.Error):
            self._database = sqlite3.connect(path, _BUSY_TIMEOUT_SECONDS, check_same_thread=False)
            self._database.executescript(_SETUP_SQL)


def connect_read_only(path: Path) -> sqlite3.Connection:
    refuse_links(path.with_name(path.name + suffix) for suffix in DATABASE_SUFFIXES)
    return sqlite3.connect(read_only_uri(path), uri=True)


def read_only_uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so the server of a network path on Windows becomes part of the path."""
    _, server, rest, _, _ = urlsplit(path.as_uri())
    return f"file://{'//' + server if server else ''}{rest}?mode=ro"


@contextmanager
def open_for_reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Open the log read-only, and report any damage as a WorldloomError."""
    try:
        with closing(connect_read_only(path)) as database:
            refuse_if_newer(path, database.execute("PRAGMA user_version").fetchone()[0])
            yield database
    except (sqlite3.Error, TypeError, UnicodeError) as error:  # Damage can also put a value of any type in a column.
        raise WorldloomError(f"cannot read {path}: {error}. Resuming the run saves what can be saved.") from error


def read_curves(path: Path, after: int, run_format: int) -> tuple[Curves, int]:
    """Return the points written since the cursor `after`, and the cursor that follows them."""
    columns: dict[str, tuple[array[int], array[float]]] = defaultdict(lambda: (array("q"), array("d")))
    rename = _name_migration(run_format)
    with open_for_reading(path) as database:
        (cursor,) = database.execute("SELECT max(coalesce(max(id), 0), ?) FROM metrics", (after,)).fetchone()
        query = "SELECT step, name, value FROM metrics WHERE id > ? AND id <= ? ORDER BY id"
        for step, name, value in database.execute(query, (after, cursor)):
            steps, values = columns[rename(name)]
            steps.append(step)
            values.append(value)
    return {
        name: (np.asarray(steps, np.int64), np.asarray(values)) for name, (steps, values) in columns.items()
    }, cursor


def read_marks(path: Path) -> list[Mark]:
    with open_for_reading(path) as database:
        return [Mark(*row) for row in database.execute("SELECT step, kind, text FROM marks ORDER BY id")]


def iter_points(path: Path, run_format: int) -> Iterator[tuple[int, str, float]]:
    """Yield each point's step, name and value, in the order written, without holding them all in memory."""
    query = "SELECT step, CAST(name AS TEXT), CAST(value AS REAL) FROM metrics ORDER BY id"
    rename = _name_migration(run_format)
    with open_for_reading(path) as database:
        yield from ((step, rename(name), value) for step, name, value in database.execute(query))


def _name_migration(run_format: int) -> Callable[[str], str]:
    """Return a function that gives today's name of a metric in a run that began in that format."""
    return cache(partial(migrate, "metric name", stored_format=run_format))
