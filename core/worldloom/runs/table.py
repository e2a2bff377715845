"""Write a run's metrics as CSV."""

import csv
import re
from functools import cache
from os import PathLike
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.runs.metrics import each_point
from worldloom.runs.records import explained, replacing
from worldloom.runs.run import METRICS, Run

_FORMULA = re.compile(r"\s*(?:[=+@]|-(?![\d.]+(?:[eE][-+]?\d+)?\Z))")


def write_csv(run: Run, path: str | PathLike[str]) -> int:
    """Write one row of step, metric and value for every point, and return their number."""
    file, count, cell = Path(path).expanduser(), 0, cache(as_text)
    if file.suffix.lower() != ".csv":
        raise WorldloomError(f"the name of a CSV file must end in .csv, and {file} does not")
    with explained(f"write {file}"), replacing(file) as draft, draft.open("w", encoding="utf-8", newline="") as opened:
        rows = csv.writer(opened)
        rows.writerow(("step", "metric", "value"))
        for step, name, value in each_point(run.path / METRICS):
            rows.writerow((step, cell(name), value))
            count += 1
    return count


def as_text(cell: str) -> str:
    """For a cell that a spreadsheet would otherwise take for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
