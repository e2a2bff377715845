"""Write a run's metrics as CSV."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.files import atomic_write, wrap_io_errors
from worldloom.ownership import METRICS, refuse_if_owned
from worldloom.runs.metrics.log import iter_points
from worldloom.runs.run import Run

_FORMULA = re.compile(r"\s*(?:[=+@]|-(?![\d.]+(?:[eE][-+]?\d+)?\Z))")


def write_csv(run: Run, path: str | PathLike[str]) -> int:
    """Write one row of step, metric and value for every point, and return their number."""
    file, count, cell = Path(path).expanduser(), 0, cache(escape_formula)
    if file.suffix.lower() != ".csv":
        raise WorldloomError(f"the name of a CSV file must end in .csv, and {file} does not")
    refuse_if_owned(file)
    with csv_writer(file) as rows:
        rows.writerow(("step", "metric", "value"))
        for step, name, value in iter_points(run.path / METRICS, run.manifest.format):
            rows.writerow((step, cell(name), value))
            count += 1
    return count


@contextmanager
def csv_writer(file: Path) -> Iterator[Any]:
    """Yield a CSV writer, whose rows replace the file once all are written."""
    with (
        wrap_io_errors(f"write {file}"),
        atomic_write(file) as draft,
        draft.open("w", encoding="utf-8", newline="") as opened,
    ):
        yield csv.writer(opened)


def escape_formula(cell: str) -> str:
    """Put a quote before a cell that a spreadsheet would otherwise take for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
