"""The rows of a town's outline and Meters tab, and readable descriptions of locations in a pack."""

from bisect import bisect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate

from worldloom.universe import Diagnostic, PackSource, editing
from worldloom.universe.findings import Path
from worldloom.universe.overrides import NAME_KEYS
from worldloom.universe.schema.pack import Pack
from worldloom.universe.town.town import affordance_looks, meter_looks
from worldloom_studio.models import entries
from worldloom_studio.models.document import Document
from worldloom_studio.models.learning.actions import add_action
from worldloom_studio.models.learning.observation import add_variable

_SIGNS = {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}


@dataclass(frozen=True)
class Row:
    path: Path
    name: str
    icon: str | None
    color: str | None = None
    meaning: str = ""
    """What the entry does, such as "food → energy". It is the title of an entry with no name."""
    idleness: str = ""
    """Why the entry has no effect; empty if it has one."""

    @property
    def title(self) -> str:
        return self.name or self.meaning


@dataclass(frozen=True)
class Section:
    title: str
    hint: str
    """A few words on what the section lists."""
    adding: str
    add: Callable[[Document], object]
    rows: Callable[[Pack], list[Row]]


def affordance_rows(pack: Pack) -> list[Row]:
    affordances, enabled = pack.affordances.affordances, set(pack.environment.enabled_affordances or ())
    rows = []
    for number, look in enumerate(affordance_looks(affordances, meter_looks(pack))):
        is_left_out = bool(enabled) and enabled.isdisjoint({look.name, affordances[number].id})
        idleness = "Not among the enabled affordances" if is_left_out else ""
        rows.append(Row((*entries.AFFORDANCES, number), look.name, look.icon, look.color, idleness=idleness))
    return rows


def meter_rows(pack: Pack) -> list[Row]:
    looks = meter_looks(pack)
    return [
        Row((*entries.METERS, number), bar.name, bar.icon or "circle-medium", looks[bar.name].color)
        for number, bar in enumerate(pack.bars.bars)
    ]


def cascade_rows(pack: Pack) -> list[Row]:
    """Return the rows of the cascades, then of the modulations."""
    file, order = pack.cascades, set(pack.cascades.execution_order)
    cascades = [
        Row(
            (*entries.CASCADES, number),
            cascade.name or "",
            "arrow-decision",
            meaning=f"{cascade.source} → {cascade.target}",
            idleness="Its category is not in the execution order" if order and cascade.category not in order else "",
        )
        for number, cascade in enumerate(file.cascades)
    ]
    modulations = [
        Row((*entries.MODULATION_LIST, number), m.name or "", "sine-wave", meaning=f"{m.source} → {m.target}")
        for number, m in enumerate(file.modulations)
    ]
    return cascades + modulations


def death_rows(pack: Pack) -> list[Row]:
    colors = {name: look.color for name, look in meter_looks(pack).items()}
    return [
        Row(
            (*entries.DEATHS, number),
            death.label or "",
            "skull-outline",
            colors.get(death.meter),
            _test(death.meter, death.operator, death.value),
        )
        for number, death in enumerate(pack.bars.terminal_conditions)
    ]


def action_rows(pack: Pack) -> list[Row]:
    return [
        Row((*entries.ACTIONS, number), action.name, "gesture-tap", idleness="" if action.enabled else "Not enabled")
        for number, action in enumerate(pack.global_actions.custom_actions)
    ]


def variable_rows(pack: Pack) -> list[Row]:
    variables = pack.variables_reference.variables
    return [Row((*entries.VARIABLES, number), variable.id, "variable") for number, variable in enumerate(variables)]


def cue_rows(pack: Pack) -> list[Row]:
    """Return the rows of the simple cues, then of the compound ones."""
    rows = []
    for number, cue in enumerate(pack.cues.simple_cues):
        meaning = _test(cue.condition.meter, cue.condition.operator, cue.condition.threshold)
        rows.append(Row((*entries.CUES, number), cue.cue_id, "comment-outline", meaning=meaning))
    for number, compound in enumerate(pack.cues.compound_cues):
        rows.append(Row((*entries.COMPOUND_CUES, number), compound.cue_id, "comment-multiple-outline"))
    return rows


SECTIONS = (
    Section("Affordances", "Places to use, like a bed", "Add an affordance", entries.add_affordance, affordance_rows),
    Section("Meters", "Needs and resources", "Add a meter", entries.add_meter, meter_rows),
    Section("Cascades", "A lack drains a meter", "Add a cascade", entries.add_cascade, cascade_rows),
    Section("Deaths", "What ends a life early", "Add a way to die", entries.add_death, death_rows),
    Section("Actions", "Things to do anywhere", "Add a custom action", add_action, action_rows),
    Section("Variables", "State beyond the meters", "Add a custom variable", add_variable, variable_rows),
    Section("Cues", "Signs over the agent", "Add a cue", entries.add_cue, cue_rows),
)


def problems_of(document: Document, paths: Iterable[Path], problems: Iterable[Diagnostic]) -> dict[Path, Diagnostic]:
    """Return the first problem within each entry's text, by path. Entries without one are left out."""
    source, found = document.source, dict[Path, Diagnostic]()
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
    """Return a path in words, with entries by their names, as in "Tavern · costs per tick · money"."""
    steps: list[str] = []
    for depth in range(2, len(path) + 1):
        key, value = path[depth - 1], editing.written(source, path[:depth])
        if isinstance(key, int):
            steps.append(_name_of(value) or f"number {key + 1}")
        elif key not in (path[0], "effect_pipeline"):
            steps.append(key if path[depth - 2] in ("overrides", "modifiers") else key.replace("_", " "))
    return " · ".join(steps)


def line_of(document: Document, path: Path) -> str:
    """Return "file:line" for a path, or only the file if the text does not give that value."""
    file = document.source.file_name(str(path[0]))
    if editing.written(document.source, path) is None:
        return file
    line = document.content(file).count("\n", 0, editing.locate(document.source, path).start) + 1
    return f"{file}:{line}"


def _test(meter: str, operator: str, value: float) -> str:
    return f"{meter} {_SIGNS.get(operator, operator)} {value:g}"


def _name_of(entry: object) -> str | None:
    if not isinstance(entry, dict):
        return entry if isinstance(entry, str) and "\n" not in entry else None
    if "source" in entry and "target" in entry:
        return f"{entry['source']} → {entry['target']}"
    keys = ("label", *NAME_KEYS, "variable_id", "source_variable")
    return next((entry[key] for key in keys if isinstance(entry.get(key), str)), None)
