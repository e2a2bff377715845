"""Write a run's metrics as CSV."""

import csv
from functools import cache
from os import PathLike
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.runs.metrics import each_point
from worldloom.runs.records import explained, replacing
from worldloom.runs.run import METRICS, Run


def write_csv(run: Run, path: str | PathLike[str]) -> int:
    """Write one row of step, metric and value for every point, and return their number."""
    file, count, as_text = Path(path).expanduser(), 0, cache(_as_text)
    if file.suffix.lower() != ".csv":
        raise WorldloomError(f"the name of a CSV file must end in .csv, and {file} does not")
    with explained(f"write {file}"), replacing(file) as draft, draft.open("w", encoding="utf-8", newline="") as opened:
        rows = csv.writer(opened)
        rows.writerow(("step", "metric", "value"))
        for step, name, value in each_point(run.path / METRICS):
            rows.writerow((step, as_text(name), value))
            count += 1
    return count


def _as_text(name: str) -> str:
    """A spreadsheet would take a cell that begins with one of these signs for a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
