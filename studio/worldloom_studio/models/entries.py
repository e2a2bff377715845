"""Add, rename, duplicate, move and delete the entries of a town. Each edit is one undo step, and selects its result."""

import itertools
import re
from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.universe import PackSource, editing
from worldloom.universe.editing import names
from worldloom.universe.editing.mentions import declared
from worldloom.universe.editing.sizes import refitted
from worldloom.universe.findings import Path
from worldloom.universe.schema.bars import MONEY
from worldloom.universe.schema.cascades import MODULATIONS
from worldloom.universe.schema.pack import Pack
from worldloom.universe.town.town import PALETTE, meter_looks
from worldloom.universe.town.uses import gains
from worldloom_studio.models.document import Document

METERS, AFFORDANCES = names.HOMES["meter"], names.HOMES["affordance"]
DEATHS: Path = ("bars", "terminal_conditions")
CASCADES: Path = ("cascades", "cascades")
MODULATION_LIST: Path = ("cascades", "modulations")
ACTIONS, VARIABLES = names.HOMES["action"], names.HOMES["variable"]
CUES: Path = ("cues", "simple_cues")
COMPOUND_CUES: Path = ("cues", "compound_cues")

_NAME_KEYS = {DEATHS: "label", VARIABLES: "id", CUES: "cue_id", COMPOUND_CUES: "cue_id"}
"""The key that names an entry, in the lists where that is not `name`."""
_ORDER = ("cascades", "execution_order")
_ENABLED = ("training", "environment", "enabled_affordances")
_ALLOWED = ("training", "training", "enabled_actions")
_NEEDS = {
    "energy": ("lightning-bolt", "#f2c744"),
    "food": ("food-apple", "#f28c48"),
    "water": ("water", "#5cc8e8"),
    "health": ("heart", "#f06e9c"),
    "mood": ("emoticon-happy", "#b48cf2"),
}
"""The names to give new meters, each with its icon and colour."""
_REMEDIES = {"energy": "Bed", "food": "Kitchen", "water": "Well", "health": "Clinic", "mood": "Park", MONEY: "Job"}


def add_meter(document: Document, name: str | None = None) -> Path:
    """Add a meter that runs out in 100 steps, and kills when it does."""
    pack = _pack(document)
    taken = _taken(pack, METERS)
    name = free_name(name or next((need for need in _NEEDS if need not in taken), "meter"), taken)
    icon, suitable = _NEEDS.get(name, (None, None))
    meter = {"name": name, "initial": 1.0, "base_depletion": 0.01, "color": _free_color(pack, suitable)}
    meter |= {"icon": icon} if icon else {}
    return _add(document, f"add {name}", (METERS, meter), (DEATHS, _death_by(name)))


def add_affordance(document: Document, name: str | None = None, icon: str | None = None) -> Path:
    """Add an affordance that restores the worst-served meter. It is placed at random until it is given a position."""
    pack = _pack(document)
    raised = [meter for affordance in pack.affordances.affordances for meter in gains(affordance)]
    meter = min(
        pack.bars.bars,
        key=lambda bar: (_REMEDIES.get(bar.name) != name, not bar.base_depletion, raised.count(bar.name)),
    )
    name = free_name(name or _REMEDIES.get(meter.name, "Place"), _taken(pack, AFFORDANCES))
    affordance: dict[str, Any] = {"name": name} | ({"icon": icon} if icon else {})
    affordance["effect_pipeline"] = {"on_start": [{"meter": meter.name, "amount": 0.4}]}
    return _add_affordance(document, f"add {name}", affordance)


def add_death(document: Document, meter: str | None = None) -> Path:
    """Add a terminal condition, by default on the first meter that has none."""
    bars = _pack(document).bars
    deadly = [str(condition.meter) for condition in bars.terminal_conditions]
    meter = meter or min((bar.name for bar in bars.bars), key=deadly.count)
    return _add(document, f"add a death by {meter}", (DEATHS, _death_by(meter)))


def add_cascade(document: Document, source: str | None = None, target: str | None = None) -> Path:
    """Add a cascade, by default between the first two meters that can have one, in a category that is executed."""
    pack = _pack(document)
    cascades, order = pack.cascades.cascades, pack.cascades.execution_order
    arrows = [(str(cascade.source), str(cascade.target)) for cascade in cascades]
    if source is None or target is None:
        source, target = _free_pair(pack, arrows)
    _ranks([], [*arrows, (source, target)])  # to refuse a loop
    cascade = {"source": source, "target": target, "threshold": 0.3, "strength": 0.02}
    label, passes = f"add {source} → {target}", [name for name in order if name != MODULATIONS]
    if not order:
        return _add(document, label, (CASCADES, cascade))
    siblings = [other.category for other in cascades if other.source == source and other.category in passes]
    category = [*siblings, *reversed(passes), "cascades"][0]
    return _add(document, label, (CASCADES, cascade | {"category": category}), *[(_ORDER, category)] * (not passes))


def add_modulation(document: Document, source: str, target: str) -> Path:
    modulation = {"source": source, "target": target, "base_multiplier": 0.5, "range": 2.5, "baseline_depletion": 0.002}
    return _add(document, f"add {source} → {target}", (MODULATION_LIST, modulation))


def add_cue(document: Document) -> Path:
    """Add a cue that shows while a meter is low, for the first meter that has none."""
    pack = _pack(document)
    shown = [str(cue.condition.meter) for cue in pack.cues.simple_cues]
    meter = min((bar.name for bar in pack.bars.bars), key=shown.count)
    name = free_name(f"low {meter}", _taken(pack, CUES))
    cue = {"cue_id": name, "condition": {"meter": meter, "operator": "<", "threshold": 0.3}}
    return _add(document, f"add {name}", (CUES, cue))


def rename(document: Document, path: Path, name: str) -> str | None:
    """Rename an entry and every reference to it. Returns a warning if the new name changes how the universe plays."""
    if not (entry := names.entry_at(document.source, path)):
        _relabel(document, path, name)
        return None
    kind, old = entry
    caution = names.caution(document.source, kind, old, name)
    place = (*path[:-1], name.strip()) if kind == "modifier" else path
    document.change(f"rename {old}", lambda source: names.rename(source, kind, old, name), place)
    document.select(place)
    return caution


def duplicate(document: Document, path: Path) -> Path:
    """Add a copy of an entry, with a new name and without its position or index. A copied meter gets another colour,
    and is not pivotal, since nothing restores it yet."""
    pack, home, original = _pack(document), path[:-1], editing.written(document.source, path)
    if not isinstance(original, dict):
        raise WorldloomError("The entry's text has an error. Mend it first.")
    left_out = ("index", "tier", "position", "positions", "copies")
    copy = {key: value for key, value in original.items() if key not in left_out}
    if (key := _NAME_KEYS.get(home, "name")) != "id":
        copy.pop("id", None)
    if name := copy.get(key):
        copy[key] = free_name(name, _taken(pack, home))
    label = f"duplicate {name or 'an entry'}"
    if home == METERS and "color" in copy:
        copy["color"] = _free_color(pack, None)
    if home == AFFORDANCES:
        return _add_affordance(document, label, copy)
    if home == ACTIONS and name in (pack.training.training.enabled_actions or ()):
        return _add(document, label, (home, copy), (_ALLOWED, copy[key]))
    return _add(document, label, (home, copy))


def move(document: Document, path: Path, to: int) -> None:
    """Move an entry to the index `to`, clamped to its list."""
    to = max(0, min(to, len(editing.written(document.source, path[:-1]) or ()) - 1))
    if to != path[-1]:
        place, label = (*path[:-1], to), f"reorder the {path[-2]}".replace("_", " ").replace("bars", "meters")
        document.change(label, lambda source: names.move(source, path, to), place)
        document.select(place)


def delete(document: Document, path: Path, title: str) -> None:
    """Delete an entry and everything that uses it. A file or a list that is selected stays selected."""
    kept = document.selection if len(document.selection) < len(path) else ()
    document.change(f"delete {title}", lambda source: names.delete_at(source, path), path)
    document.select(kept)


def free_name(wanted: str, taken: Collection[str | None]) -> str:
    """Return the first of Bed, Bed2, Bed3... that is not taken. A space would break expressions and addresses."""
    stem = re.sub(r"(?<=\D)\d+$", "", wanted)
    numbered = (f"{stem}{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([wanted], numbered) if name not in taken)


def _pack(document: Document) -> Pack:
    if not isinstance(pack := document.draft.pack, Pack):
        raise WorldloomError("The pack's text has an error. Mend it first.")
    return pack


def _relabel(document: Document, path: Path, name: str) -> None:
    key = _NAME_KEYS.get(path[:-1], "name")
    old = editing.written(document.source, (*path, key))
    if name.strip() != old and name.strip() in _taken(_pack(document), path[:-1]):
        raise WorldloomError(f'"{name.strip()}" is already the name of another entry')
    document.change(f"rename {old or 'an entry'}", lambda source: names.relabel(source, (*path, key), name), path)


def _taken(pack: Pack, home: Path) -> set[str | None]:
    """Return the names that a new entry of that list cannot have. Deaths may share a label."""
    if home == AFFORDANCES:
        return {name for affordance in pack.affordances.affordances for name in (affordance.name, affordance.id)}
    if home in (METERS, VARIABLES):
        return {*declared(pack, "meter"), *declared(pack, "variable")}
    if home in (CASCADES, MODULATION_LIST):
        return {entry.name for entry in pack.cascades.cascades} | {entry.name for entry in pack.cascades.modulations}
    if home in (CUES, COMPOUND_CUES):
        return {cue.cue_id for cues in (pack.cues.simple_cues, pack.cues.compound_cues) for cue in cues}
    return {*declared(pack, "action")} if home == ACTIONS else set()


def _add(document: Document, label: str, *items: tuple[Path, Any], after: tuple[Path, ...] = ()) -> Path:
    """Append each item to its list, and remove the keys at `remove_paths`. Returns the path of the first item."""

    def edit(source: PackSource) -> PackSource:
        for path, item in items:
            source = editing.insert(source, path, item)
        for path in after:
            source = editing.remove(source, path)
        return refitted(document.source, source)

    home = items[0][0]
    added = (*home, len(editing.written(document.source, home) or ()))
    document.change(label, edit, added)
    document.select(added)
    return added


def _add_affordance(document: Document, label: str, affordance: dict[str, Any]) -> Path:
    """Add an affordance, deploy it and enable its action. `randomize_affordances: false` is removed, because it would
    demand a position for the new one and changes nothing for the others."""
    pack, name = _pack(document), affordance["name"]
    items: list[tuple[Path, Any]] = [(AFFORDANCES, affordance)]
    if pack.environment.enabled_affordances:
        items.append((_ENABLED, name))
    if pack.environment.interaction == "per_affordance" and pack.training.training.enabled_actions is not None:
        items.append((_ALLOWED, f"USE_{name}"))
    demands_position = pack.environment.randomize_affordances is False
    return _add(document, label, *items, after=((*_ENABLED[:-1], "randomize_affordances"),) * demands_position)


def _free_color(pack: Pack, suitable: str | None) -> str:
    """Return a colour that meters use least: `preferred` if it is one, or else one that no preset has."""
    used, reserved = [look.color.lower() for look in meter_looks(pack).values()], {c for _, c in _NEEDS.values()}
    return min(PALETTE, key=lambda color: (used.count(color), color != suitable, color in reserved))


def _death_by(meter: str) -> dict[str, Any]:
    return {"meter": meter, "operator": "<=", "value": 0}


def _free_pair(pack: Pack, arrows: list[tuple[str, str]]) -> tuple[str, str]:
    meters, taken = declared(pack, "meter"), set(arrows)
    ranks = _ranks(meters, arrows)
    for source, target in itertools.permutations(meters, 2):
        if ranks[source] < ranks[target] and (source, target) not in taken:
            return source, target
    raise WorldloomError("A cascade needs two meters that have none between them. Add a meter first.")


def _ranks(meters: list[str], arrows: list[tuple[str, str]]) -> dict[str, int]:
    """Return each meter's position in a topological order. Raises WorldloomError if the edges form a cycle."""
    graph = TopologicalSorter[str](dict.fromkeys(meters, ()))
    for source, target in arrows:
        graph.add(target, source)
    try:
        return {meter: rank for rank, meter in enumerate(graph.static_order())}
    except CycleError as error:
        loop = " → ".join(error.args[1])
        raise WorldloomError(
            f"Cascades cannot form a loop: {loop}. Delete one of them, or draw a modulation, which can."
        ) from None
