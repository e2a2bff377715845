"""Put the checker's problems beside the rows that they are about."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from worldloom.universe import Diagnostic, editing
from worldloom.universe.findings import PackPath
from worldloom_studio.models.forms.rows import ControlKind, FormRow, RowProblem
from worldloom_studio.models.workspace.document import Document


def problems_within(
    document: Document, path: PackPath, diagnostics: Iterable[Diagnostic]
) -> dict[PackPath, RowProblem]:
    """Return the first problem at each path below `path`."""
    source, stem, found = document.source, str(path[0]), dict[PackPath, RowProblem]()
    file = source.file_name(stem)
    if not (here := [problem for problem in diagnostics if problem.file == file]):
        return found
    starts = [0, *accumulate(len(line) + 1 for line in document.content(file).split("\n"))]
    for problem in here:
        offset = starts[min(problem.line, len(starts)) - 1] + problem.column - 1
        if (problem_path := editing.path_at(source, stem, offset))[: len(path)] == path:
            found.setdefault(
                problem_path, RowProblem(_sentences(problem.message, problem.hint), problem.severity == "error")
            )
    return found


def _sentences(*texts: str) -> str:
    return "\n".join(text if text.endswith((".", "?", ")")) else f"{text}." for text in texts if text).replace("`", "")


def nearest_row_index(rows: Sequence[FormRow], path: PackPath) -> int | None:
    """Return the index of the row that comes nearest to showing `path`."""
    nearest, matched_depth = None, 0
    for index, row in enumerate(rows):
        if row.control not in (ControlKind.NOTE, ControlKind.MORE):
            for own in [part.path for part in row.parts] + ([row.entry.path] if row.entry else []):
                if len(own) > matched_depth and path[: len(own)] == own:
                    nearest, matched_depth = index, len(own)
    return nearest


def with_problems(
    rows: Sequence[FormRow], problems: Mapping[PackPath, RowProblem]
) -> tuple[list[FormRow], list[RowProblem]]:
    """Return the rows with their problems attached, and the problems that belong to no row."""
    marked, others = list(rows), []
    for path, problem in problems.items():
        if (index := nearest_row_index(rows, path)) is None:
            others.append(problem)
        elif not marked[index].problem:
            marked[index] = replace(marked[index], problem=problem)
    return marked, others
