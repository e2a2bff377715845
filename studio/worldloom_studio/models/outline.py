"""A town's entries as the outline and the Meters tab list them, and any place in a pack in words."""

from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

from worldloom.universe import Diagnostic, PackSource, editing
from worldloom.universe.findings import Path
from worldloom.universe.overrides import NAME_KEYS
from worldloom.universe.schema.bars import TerminalCondition
from worldloom.universe.schema.pack import Pack
from worldloom.universe.town.town import affordance_looks, meter_looks
from worldloom_studio.models.document import Document
from worldloom_studio.models.entries import AFFORDANCES, CASCADES, METERS, MODULATION_LIST

_SIGNS = {"<=": "≤", ">=": "≥", "==": "="}


@dataclass(frozen=True)
class Row:
    path: Path
    title: str
    name: str
    """What renaming it starts from."""
    icon: str | None
    color: str | None = None
    is_idle: bool = False
    """An affordance that is not deployed, or a cascade that never fires."""


def affordance_rows(pack: Pack) -> list[Row]:
    entries, enabled = pack.affordances.affordances, set(pack.environment.enabled_affordances or ())
    return [
        Row(
            (*AFFORDANCES, number),
            look.name,
            look.name,
            look.icon,
            look.color,
            is_idle=bool(enabled) and enabled.isdisjoint({entries[number].name, entries[number].id}),
        )
        for number, look in enumerate(affordance_looks(entries, meter_looks(pack)))
    ]


def meter_rows(pack: Pack) -> list[Row]:
    looks = meter_looks(pack)
    return [
        Row((*METERS, number), bar.name, bar.name, bar.icon or "circle-medium", looks[bar.name].color)
        for number, bar in enumerate(pack.bars.bars)
    ]


def cascade_rows(pack: Pack) -> list[Row]:
    """Cascades, then modulations."""
    file, order = pack.cascades, pack.cascades.execution_order
    cascades = [
        Row(
            (*CASCADES, number),
            f"{cascade.source} → {cascade.target}",
            cascade.name or "",
            "waterfall",
            is_idle=bool(order) and cascade.category not in order,
        )
        for number, cascade in enumerate(file.cascades)
    ]
    modulations = [
        Row((*MODULATION_LIST, number), f"{entry.source} → {entry.target}", entry.name or "", "sine-wave")
        for number, entry in enumerate(file.modulations)
    ]
    return cascades + modulations


def death_test(condition: TerminalCondition) -> str:
    return f"{condition.meter} {_SIGNS.get(condition.operator, condition.operator)} {condition.value:g}"


def problems_of(document: Document, paths: Iterable[Path], problems: Iterable[Diagnostic]) -> dict[Path, Diagnostic]:
    """For each entry whose text holds any of the problems, the first."""
    source, found = document.source, {}
    places = sorted((source.file_name(str(path[0])), *editing.locate(source, path), path) for path in paths)
    line_starts = {
        file: [0, *accumulate(len(line) + 1 for line in document.content(file).split("\n"))]
        for file in {place[0] for place in places}
    }
    for problem in problems:
        if problem.line <= len(starts := line_starts.get(problem.file, ())):
            offset = starts[problem.line - 1] + problem.column - 1
            file, start, end, path = places[bisect(places, (problem.file, offset + 1)) - 1]
            if file == problem.file and start <= offset <= end:
                found.setdefault(path, problem)
    return found


def title_of(source: PackSource, path: Path) -> str:
    """The steps to a place, with entries by their names, as in "Tavern · costs per tick · money"."""
    steps: list[str] = []
    for depth in range(2, len(path) + 1):
        key, value = path[depth - 1], editing.written(source, path[:depth])
        if isinstance(key, int):
            steps.append(_name_of(value) or f"number {key + 1}")
        elif key not in (path[0], "effect_pipeline"):
            steps.append(key if path[depth - 2] in ("overrides", "modifiers") else key.replace("_", " "))
    return " · ".join(steps)


def line_of(document: Document, path: Path) -> str:
    """The file and, if its text gives the place, the line."""
    file = document.source.file_name(str(path[0]))
    if editing.written(document.source, path) is None:
        return file
    line = document.content(file).count("\n", 0, editing.locate(document.source, path).start) + 1
    return f"{file}:{line}"


def _name_of(entry: object) -> str | None:
    if not isinstance(entry, dict):
        return entry if isinstance(entry, str) and "\n" not in entry else None
    if "source" in entry and "target" in entry:
        return f"{entry['source']} → {entry['target']}"
    keys = (*NAME_KEYS, "variable_id", "source_variable")
    return next((entry[key] for key in keys if isinstance(entry.get(key), str)), None)
