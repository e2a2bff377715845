"""Put the checker's problems beside the rows that they are about."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from worldloom.universe import Diagnostic, editing
from worldloom.universe.findings import Path
from worldloom_studio.models.document import Document
from worldloom_studio.models.forms.rows import Control, Problem, Row


def problems_within(document: Document, path: Path, diagnostics: Iterable[Diagnostic]) -> dict[Path, Problem]:
    """Return the first problem at each path below `path`."""
    source, stem, found = document.source, str(path[0]), dict[Path, Problem]()
    file = source.file_name(stem)
    if not (here := [problem for problem in diagnostics if problem.file == file]):
        return found
    starts = [0, *accumulate(len(line) + 1 for line in document.content(file).split("\n"))]
    for problem in here:
        offset = starts[min(problem.line, len(starts)) - 1] + problem.column - 1
        if (place := editing.path_at(source, stem, offset))[: len(path)] == path:
            found.setdefault(place, Problem(_sentences(problem.message, problem.hint), problem.severity == "error"))
    return found


def _sentences(*texts: str) -> str:
    return "\n".join(text if text.endswith((".", "?", ")")) else f"{text}." for text in texts if text).replace("`", "")


def row_for(rows: Sequence[Row], path: Path) -> int | None:
    """Return the index of the row that comes nearest to showing `path`."""
    nearest, reach = None, 0
    for index, row in enumerate(rows):
        if row.control not in (Control.NOTE, Control.MORE):
            for own in [part.path for part in row.parts] + ([row.member.path] if row.member else []):
                if len(own) > reach and path[: len(own)] == own:
                    nearest, reach = index, len(own)
    return nearest


def with_problems(rows: Sequence[Row], problems: Mapping[Path, Problem]) -> tuple[list[Row], list[Problem]]:
    """Return the rows with their problems attached, and the problems that belong to no row."""
    marked, others = list(rows), []
    for path, problem in problems.items():
        if (index := row_for(rows, path)) is None:
            others.append(problem)
        elif not marked[index].problem:
            marked[index] = replace(marked[index], problem=problem)
    return marked, others
