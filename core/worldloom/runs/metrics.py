"""metrics.sqlite: named curves over the steps of a run."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from worldloom.runs.records import FORMAT, explained

Curves = dict[str, tuple[NDArray[np.int64], NDArray[np.float64]]]
"""Each metric's steps and values."""

# Write-ahead logging lets readers in beside the writer. AUTOINCREMENT never reuses an id, so an id is a cursor.
_SET_UP = f"""
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA user_version = {FORMAT};
    CREATE TABLE IF NOT EXISTS metrics (
        id INTEGER PRIMARY KEY AUTOINCREMENT, step INTEGER NOT NULL, name TEXT NOT NULL, value REAL NOT NULL
    );
"""


class MetricLog:
    """The writing end. It may move between threads, but serves one at a time."""

    def __init__(self, path: Path) -> None:
        self._action = f"write {path}"
        with explained(self._action, sqlite3.Error):
            self._database = sqlite3.connect(path, check_same_thread=False)
            self._database.executescript(_SET_UP)

    def append(self, step: int, metrics: Mapping[str, float]) -> None:
        rows = [(step, name, value) for name, value in metrics.items() if math.isfinite(value)]
        with explained(self._action, sqlite3.Error), self._database:
            self._database.executemany("INSERT INTO metrics (step, name, value) VALUES (?, ?, ?)", rows)

    def rewind(self, step: int) -> None:
        """Forget what came after `step`, because it is about to be trained again."""
        with explained(self._action, sqlite3.Error), self._database:
            self._database.execute("DELETE FROM metrics WHERE step > ?", (step,))

    def close(self) -> None:
        # Without its log the file can be read in a read-only folder. A reader that has it open prevents the change.
        with closing(self._database), suppress(sqlite3.OperationalError):
            self._database.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")


def read_curves(path: Path, after: int) -> tuple[Curves, int]:
    """The points written since the cursor `after`, and the cursor that follows them."""
    query = "SELECT id, step, name, value FROM metrics WHERE id > ? ORDER BY id"
    steps, values = defaultdict(list), defaultdict(list)
    cursor = after
    with (
        explained(f"read {path}", sqlite3.Error),
        closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database,
    ):
        for row, step, name, value in database.execute(query, (after,)):
            steps[name].append(step)
            values[name].append(value)
            cursor = row
    return {name: (np.array(steps[name], np.int64), np.array(values[name], np.float64)) for name in steps}, cursor
