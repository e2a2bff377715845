"""The rows of a town's outline and Meters tab, and readable descriptions of locations in a pack."""

from bisect import bisect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate

from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.universe import affordance_appearances, meter_appearances
from worldloom.universe import Diagnostic, PackSource, editing
from worldloom.universe.findings import PackPath
from worldloom.universe.overrides import NAME_KEYS
from worldloom_studio.models.town import entries
from worldloom_studio.models.town.actions import add_action
from worldloom_studio.models.town.observation import add_variable
from worldloom_studio.models.workspace.document import Document

_OPERATOR_SYMBOLS = {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}


@dataclass(frozen=True)
class OutlineRow:
    path: PackPath
    name: str
    icon: str | None
    color: str | None = None
    description: str = ""
    """What the entry does, such as "food → energy". It is the title of an entry with no name."""
    inactive_reason: str = ""
    """Why the entry has no effect; empty if it has one."""

    @property
    def title(self) -> str:
        return self.name or self.description


@dataclass(frozen=True)
class OutlineSection:
    title: str
    hint: str
    """A few words on what the section lists."""
    add_label: str
    add: Callable[[Document], object]
    rows: Callable[[TownPack], list[OutlineRow]]


def affordance_rows(pack: TownPack) -> list[OutlineRow]:
    affordances, enabled = pack.affordances.affordances, set(pack.environment.enabled_affordances or ())
    rows = []
    for number, look in enumerate(affordance_appearances(affordances, meter_appearances(pack))):
        is_disabled = bool(enabled) and enabled.isdisjoint({look.name, affordances[number].id})
        inactive_reason = "Not among the enabled affordances" if is_disabled else ""
        rows.append(
            OutlineRow(
                (*entries.AFFORDANCES, number), look.name, look.icon, look.color, inactive_reason=inactive_reason
            )
        )
    return rows


def meter_rows(pack: TownPack) -> list[OutlineRow]:
    looks = meter_appearances(pack)
    return [
        OutlineRow((*entries.METERS, number), bar.name, bar.icon or "circle-medium", looks[bar.name].color)
        for number, bar in enumerate(pack.bars.bars)
    ]


def cascade_rows(pack: TownPack) -> list[OutlineRow]:
    """Return the rows of the cascades, then of the modulations."""
    file, order = pack.cascades, set(pack.cascades.execution_order)
    cascades = [
        OutlineRow(
            (*entries.CASCADES, number),
            cascade.name or "",
            "arrow-decision",
            description=f"{cascade.source} → {cascade.target}",
            inactive_reason="Its category is not in the execution order"
            if order and cascade.category not in order
            else "",
        )
        for number, cascade in enumerate(file.cascades)
    ]
    modulations = [
        OutlineRow(
            (*entries.MODULATION_ENTRIES, number), m.name or "", "sine-wave", description=f"{m.source} → {m.target}"
        )
        for number, m in enumerate(file.modulations)
    ]
    return cascades + modulations


def death_rows(pack: TownPack) -> list[OutlineRow]:
    colors = {name: look.color for name, look in meter_appearances(pack).items()}
    return [
        OutlineRow(
            (*entries.DEATHS, number),
            death.label or "",
            "skull-outline",
            colors.get(death.meter),
            _format_condition(death.meter, death.operator, death.value),
        )
        for number, death in enumerate(pack.bars.terminal_conditions)
    ]


def action_rows(pack: TownPack) -> list[OutlineRow]:
    return [
        OutlineRow(
            (*entries.ACTIONS, number),
            action.name,
            "gesture-tap",
            inactive_reason="" if action.enabled else "Not enabled",
        )
        for number, action in enumerate(pack.global_actions.custom_actions)
    ]


def variable_rows(pack: TownPack) -> list[OutlineRow]:
    variables = pack.variables_reference.variables
    return [
        OutlineRow((*entries.VARIABLES, number), variable.id, "variable") for number, variable in enumerate(variables)
    ]


def cue_rows(pack: TownPack) -> list[OutlineRow]:
    """Return the rows of the simple cues, then of the compound ones."""
    rows = []
    for number, cue in enumerate(pack.cues.simple_cues):
        description = _format_condition(cue.condition.meter, cue.condition.operator, cue.condition.threshold)
        rows.append(OutlineRow((*entries.CUES, number), cue.cue_id, "comment-outline", description=description))
    for number, compound in enumerate(pack.cues.compound_cues):
        rows.append(OutlineRow((*entries.COMPOUND_CUES, number), compound.cue_id, "comment-multiple-outline"))
    return rows


SECTIONS = (
    OutlineSection(
        "Affordances", "Places to use, like a bed", "Add an affordance", entries.add_affordance, affordance_rows
    ),
    OutlineSection("Meters", "Needs and resources", "Add a meter", entries.add_meter, meter_rows),
    OutlineSection("Cascades", "A lack drains a meter", "Add a cascade", entries.add_cascade, cascade_rows),
    OutlineSection("Deaths", "What ends a life early", "Add a way to die", entries.add_death, death_rows),
    OutlineSection("Actions", "Things to do anywhere", "Add a custom action", add_action, action_rows),
    OutlineSection("Variables", "State beyond the meters", "Add a custom variable", add_variable, variable_rows),
    OutlineSection("Cues", "Signs over the agent", "Add a cue", entries.add_cue, cue_rows),
)


def first_problems(
    document: Document, paths: Iterable[PackPath], problems: Iterable[Diagnostic]
) -> dict[PackPath, Diagnostic]:
    """Return the first problem within each entry's text, by path. Entries without one are left out."""
    source, found = document.source, dict[PackPath, Diagnostic]()
    spans = sorted((source.file_name(str(path[0])), *editing.locate(source, path), path) for path in paths)
    line_starts = {
        file: [0, *accumulate(len(line) + 1 for line in document.content(file).split("\n"))]
        for file in {span[0] for span in spans}
    }
    for problem in problems:
        if problem.line <= len(starts := line_starts.get(problem.file, ())):
            offset = starts[problem.line - 1] + problem.column - 1
            file, start, end, path = spans[bisect(spans, (problem.file, offset + 1)) - 1]
            if file == problem.file and start <= offset <= end:
                found.setdefault(path, problem)
    return found


def breadcrumb(source: PackSource, path: PackPath) -> str:
    """Return a path in words, with entries by their names, as in "Tavern · costs per tick · money"."""
    parts: list[str] = []
    for depth in range(2, len(path) + 1):
        key, value = path[depth - 1], editing.raw_value(source, path[:depth])
        if isinstance(key, int):
            parts.append(_name_of(value) or f"number {key + 1}")
        elif key not in (path[0], "effect_pipeline"):
            parts.append(key if path[depth - 2] in ("overrides", "modifiers") else key.replace("_", " "))
    return " · ".join(parts)


def file_location(document: Document, path: PackPath) -> str:
    """Return "file:line" for a path, or only the file if the text does not give that value."""
    file = document.source.file_name(str(path[0]))
    if editing.raw_value(document.source, path) is None:
        return file
    line = document.content(file).count("\n", 0, editing.locate(document.source, path).start) + 1
    return f"{file}:{line}"


def _format_condition(meter: str, operator: str, value: float) -> str:
    return f"{meter} {_OPERATOR_SYMBOLS.get(operator, operator)} {value:g}"


def _name_of(entry: object) -> str | None:
    if not isinstance(entry, dict):
        return entry if isinstance(entry, str) and "\n" not in entry else None
    if "source" in entry and "target" in entry:
        return f"{entry['source']} → {entry['target']}"
    keys = ("label", *NAME_KEYS, "variable_id", "source_variable")
    return next((entry[key] for key in keys if isinstance(entry.get(key), str)), None)
