"""Add, rename, duplicate, move and delete the entries of a town. Each edit is one undo step, and selects its result."""

import itertools
from graphlib import CycleError, TopologicalSorter
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.kinds.town.compiler.affordance_use import max_gains
from worldloom.kinds.town.editing import refactor
from worldloom.kinds.town.editing.mentions import names_declared
from worldloom.kinds.town.editing.sizes import update_declared_sizes
from worldloom.kinds.town.schema.bars import DEFAULT_CURRENCY
from worldloom.kinds.town.schema.cascades import MODULATIONS
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.universe import meter_appearances
from worldloom.universe import PackSource, editing
from worldloom.universe.findings import PackPath
from worldloom.universe.universe import PALETTE
from worldloom_studio.models.forms.initial_values import unique_name
from worldloom_studio.models.town.actions import ENABLED_ACTIONS
from worldloom_studio.models.workspace.document import Document

METERS, AFFORDANCES = refactor.DECLARATION_PATHS["meter"], refactor.DECLARATION_PATHS["affordance"]
DEATHS: PackPath = ("bars", "terminal_conditions")
CASCADES: PackPath = ("cascades", "cascades")
MODULATION_ENTRIES: PackPath = ("cascades", "modulations")
ACTIONS, VARIABLES = refactor.DECLARATION_PATHS["action"], refactor.DECLARATION_PATHS["variable"]
CUES: PackPath = ("cues", "simple_cues")
COMPOUND_CUES: PackPath = ("cues", "compound_cues")

_NAME_KEYS = {DEATHS: "label", VARIABLES: "id", CUES: "cue_id", COMPOUND_CUES: "cue_id"}
"""The key that names an entry, in the lists where that is not `name`."""
_EXECUTION_ORDER = ("cascades", "execution_order")
_ENABLED_AFFORDANCES = ("training", "environment", "enabled_affordances")
_METER_PRESETS = {
    "energy": ("lightning-bolt", "#f2c744"),
    "food": ("food-apple", "#f28c48"),
    "water": ("water", "#5cc8e8"),
    "health": ("heart", "#f06e9c"),
    "mood": ("emoticon-happy", "#b48cf2"),
}
"""The names to give new meters, each with its icon and colour."""
_AFFORDANCE_FOR_METER = {
    "energy": "Bed",
    "food": "Kitchen",
    "water": "Well",
    "health": "Clinic",
    "mood": "Park",
    DEFAULT_CURRENCY: "Job",
}


def add_meter(document: Document, name: str | None = None) -> PackPath:
    """Add a meter that runs out in 100 steps, and kills when it does."""
    pack = _pack(document)
    taken = _used_names(pack, METERS)
    name = unique_name(name or next((need for need in _METER_PRESETS if need not in taken), "meter"), taken)
    icon, preferred = _METER_PRESETS.get(name, (None, None))
    meter = {"name": name, "initial": 1.0, "base_depletion": 0.01, "color": _least_used_color(pack, preferred)}
    meter |= {"icon": icon} if icon else {}
    return _add(document, f"add {name}", (METERS, meter), (DEATHS, _terminal_condition(name)))


def add_affordance(document: Document, name: str | None = None, icon: str | None = None) -> PackPath:
    """Add an affordance that restores the worst-served meter. It is placed at random until it is given a position."""
    pack = _pack(document)
    raised = [meter for affordance in pack.affordances.affordances for meter in max_gains(affordance)]
    meter = min(
        pack.bars.bars,
        key=lambda bar: (_AFFORDANCE_FOR_METER.get(bar.name) != name, not bar.base_depletion, raised.count(bar.name)),
    )
    name = unique_name(name or _AFFORDANCE_FOR_METER.get(meter.name, "Place"), _used_names(pack, AFFORDANCES))
    affordance: dict[str, Any] = {"name": name} | ({"icon": icon} if icon else {})
    affordance["effect_pipeline"] = {"on_start": [{"meter": meter.name, "amount": 0.4}]}
    return _add_affordance(document, f"add {name}", affordance)


def add_death(document: Document, meter: str | None = None) -> PackPath:
    """Add a terminal condition, by default on the first meter that has none."""
    bars = _pack(document).bars
    deadly = [str(condition.meter) for condition in bars.terminal_conditions]
    meter = meter or min((bar.name for bar in bars.bars), key=deadly.count)
    return _add(document, f"add a death by {meter}", (DEATHS, _terminal_condition(meter)))


def add_cascade(document: Document, source: str | None = None, target: str | None = None) -> PackPath:
    """Add a cascade, by default between the first two meters that can have one, in a category that is executed."""
    pack = _pack(document)
    cascades, order = pack.cascades.cascades, pack.cascades.execution_order
    edges = [(str(cascade.source), str(cascade.target)) for cascade in cascades]
    if source is None or target is None:
        source, target = _unconnected_pair(pack, edges)
    _topological_ranks([], [*edges, (source, target)])  # to refuse a loop
    cascade = {"source": source, "target": target, "threshold": 0.3, "strength": 0.02}
    label, passes = f"add {source} → {target}", [name for name in order if name != MODULATIONS]
    if not order:
        return _add(document, label, (CASCADES, cascade))
    siblings = [other.category for other in cascades if other.source == source and other.category in passes]
    category = [*siblings, *reversed(passes), "cascades"][0]
    return _add(
        document, label, (CASCADES, cascade | {"category": category}), *[(_EXECUTION_ORDER, category)] * (not passes)
    )


def add_modulation(document: Document, source: str, target: str) -> PackPath:
    modulation = {"source": source, "target": target, "base_multiplier": 0.5, "range": 2.5, "baseline_depletion": 0.002}
    return _add(document, f"add {source} → {target}", (MODULATION_ENTRIES, modulation))


def add_cue(document: Document) -> PackPath:
    """Add a cue that shows while a meter is low, for the first meter that has none."""
    pack = _pack(document)
    shown = [str(cue.condition.meter) for cue in pack.cues.simple_cues]
    meter = min((bar.name for bar in pack.bars.bars), key=shown.count)
    name = unique_name(f"low {meter}", _used_names(pack, CUES))
    cue = {"cue_id": name, "condition": {"meter": meter, "operator": "<", "threshold": 0.3}}
    return _add(document, f"add {name}", (CUES, cue))


def rename(document: Document, path: PackPath, name: str) -> str | None:
    """Rename an entry and every reference to it. Returns a warning if the new name changes how the universe plays."""
    if not (entry := refactor.entry_at(document.source, path)):
        _relabel(document, path, name)
        return None
    kind, old = entry
    warning = refactor.rename_warning(document.source, kind, old, name)
    new_path = (*path[:-1], name.strip()) if kind == "modifier" else path
    document.apply_edit(f"rename {old}", lambda source: refactor.rename(source, kind, old, name), new_path)
    document.select(new_path)
    return warning


def duplicate(document: Document, path: PackPath) -> PackPath:
    """Add a copy of an entry, with a new name and without its position or index. A copied meter gets another colour,
    and is not pivotal, since nothing restores it yet."""
    pack, list_path, original = _pack(document), path[:-1], editing.raw_value(document.source, path)
    if not isinstance(original, dict):
        raise WorldloomError("The entry's text has an error. Mend it first.")
    omitted = ("index", "tier", "position", "positions", "copies")
    copy = {key: value for key, value in original.items() if key not in omitted}
    if (key := _NAME_KEYS.get(list_path, "name")) != "id":
        copy.pop("id", None)
    if name := copy.get(key):
        copy[key] = unique_name(name, _used_names(pack, list_path))
    label = f"duplicate {name or 'an entry'}"
    if list_path == METERS and "color" in copy:
        copy["color"] = _least_used_color(pack, None)
    if list_path == AFFORDANCES:
        return _add_affordance(document, label, copy)
    if list_path == ACTIONS and name in (pack.training.training.enabled_actions or ()):
        return _add(document, label, (list_path, copy), (ENABLED_ACTIONS, copy[key]))
    return _add(document, label, (list_path, copy))


def move(document: Document, path: PackPath, to: int) -> None:
    """Move an entry to the index `to`, clamped to its list."""
    to = max(0, min(to, len(editing.raw_value(document.source, path[:-1]) or ()) - 1))
    if to != path[-1]:
        new_path, label = (*path[:-1], to), f"reorder the {path[-2]}".replace("_", " ").replace("bars", "meters")
        document.apply_edit(label, lambda source: refactor.move(source, path, to), new_path)
        document.select(new_path)


def delete(document: Document, path: PackPath, title: str) -> None:
    """Delete an entry and everything that uses it. A file or a list that is selected stays selected."""
    kept = document.selection if len(document.selection) < len(path) else ()
    document.apply_edit(f"delete {title}", lambda source: refactor.delete_at(source, path), path)
    document.select(kept)


def _pack(document: Document) -> TownPack:
    if not isinstance(pack := document.draft.pack, TownPack):
        raise WorldloomError("The pack's text has an error. Mend it first.")
    return pack


def _relabel(document: Document, path: PackPath, name: str) -> None:
    key = _NAME_KEYS.get(path[:-1], "name")
    old = editing.raw_value(document.source, (*path, key))
    if name.strip() != old and name.strip() in _used_names(_pack(document), path[:-1]):
        raise WorldloomError(f'"{name.strip()}" is already the name of another entry')
    document.apply_edit(
        f"rename {old or 'an entry'}", lambda source: refactor.relabel(source, (*path, key), name), path
    )


def _used_names(pack: TownPack, list_path: PackPath) -> set[str | None]:
    """Return the names that a new entry of that list cannot have. Deaths may share a label."""
    if list_path == AFFORDANCES:
        return {name for affordance in pack.affordances.affordances for name in (affordance.name, affordance.id)}
    if list_path in (METERS, VARIABLES):
        return {*names_declared(pack, "meter"), *names_declared(pack, "variable")}
    if list_path in (CASCADES, MODULATION_ENTRIES):
        return {entry.name for entry in pack.cascades.cascades} | {entry.name for entry in pack.cascades.modulations}
    if list_path in (CUES, COMPOUND_CUES):
        return {cue.cue_id for cues in (pack.cues.simple_cues, pack.cues.compound_cues) for cue in cues}
    return {*names_declared(pack, "action")} if list_path == ACTIONS else set()


def _add(
    document: Document, label: str, *items: tuple[PackPath, Any], remove_paths: tuple[PackPath, ...] = ()
) -> PackPath:
    """Append each item to its list, and remove the keys at `remove_paths`. Returns the path of the first item."""

    def edit(source: PackSource) -> PackSource:
        for path, item in items:
            source = editing.insert(source, path, item)
        for path in remove_paths:
            source = editing.remove(source, path)
        return update_declared_sizes(document.source, source)

    list_path = items[0][0]
    added = (*list_path, len(editing.raw_value(document.source, list_path) or ()))
    document.apply_edit(label, edit, added)
    document.select(added)
    return added


def _add_affordance(document: Document, label: str, affordance: dict[str, Any]) -> PackPath:
    """Add an affordance, deploy it and enable its action. `randomize_affordances: false` is removed, because it would
    demand a position for the new one and changes nothing for the others."""
    pack, name = _pack(document), affordance["name"]
    items: list[tuple[PackPath, Any]] = [(AFFORDANCES, affordance)]
    if pack.environment.enabled_affordances:
        items.append((_ENABLED_AFFORDANCES, name))
    if pack.environment.interaction == "per_affordance" and pack.training.training.enabled_actions is not None:
        items.append((ENABLED_ACTIONS, f"USE_{name}"))
    demands_position = pack.environment.randomize_affordances is False
    return _add(
        document,
        label,
        *items,
        remove_paths=((*_ENABLED_AFFORDANCES[:-1], "randomize_affordances"),) * demands_position,
    )


def _least_used_color(pack: TownPack, preferred: str | None) -> str:
    """Return a colour that meters use least: `preferred` if it is one, or else one that no preset has."""
    used, reserved = (
        [look.color.lower() for look in meter_appearances(pack).values()],
        {c for _, c in _METER_PRESETS.values()},
    )
    return min(PALETTE, key=lambda color: (used.count(color), color != preferred, color in reserved))


def _terminal_condition(meter: str) -> dict[str, Any]:
    return {"meter": meter, "operator": "<=", "value": 0}


def _unconnected_pair(pack: TownPack, edges: list[tuple[str, str]]) -> tuple[str, str]:
    meters, taken = names_declared(pack, "meter"), set(edges)
    ranks = _topological_ranks(meters, edges)
    for source, target in itertools.permutations(meters, 2):
        if ranks[source] < ranks[target] and (source, target) not in taken:
            return source, target
    raise WorldloomError("A cascade needs two meters that have none between them. Add a meter first.")


def _topological_ranks(meters: list[str], edges: list[tuple[str, str]]) -> dict[str, int]:
    """Return each meter's position in a topological order. Raises WorldloomError if the edges form a cycle."""
    graph = TopologicalSorter[str](dict.fromkeys(meters, ()))
    for source, target in edges:
        graph.add(target, source)
    try:
        return {meter: rank for rank, meter in enumerate(graph.static_order())}
    except CycleError as error:
        loop = " → ".join(error.args[1])
        raise WorldloomError(
            f"Cascades cannot form a loop: {loop}. Delete one of them, or draw a modulation, which can."
        ) from None
