"""An affordance's form, which puts first the costs and effects that apply, given its type and the clock."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.kinds.town.compiler.affordance_use import AffordanceUse, resolve_use
from worldloom.kinds.town.schema.affordances import Affordance
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.universe import affordance_appearances, meter_appearances
from worldloom.universe import editing
from worldloom.universe.findings import PackPath
from worldloom_studio.models.forms.field_types import PackNode
from worldloom_studio.models.forms.row_builder import RowBuilder, RowsByKey
from worldloom_studio.models.forms.rows import ControlKind, FormRow
from worldloom_studio.models.town.map.editor import MapEditorModel
from worldloom_studio.models.workspace.document import Document

_CLOCK: PackPath = ("training", "environment", "enable_temporal_mechanics")
_LABELS = {
    "duration_ticks": "Takes",
    "operating_hours": "Open",
    "costs": "Costs",
    "costs_per_tick": "Costs each step",
    "on_start": "At the start",
    "per_tick": "Each step",
    "on_completion": "On completion",
    "on_failure": "On failure",
    "on_early_exit": "On leaving early",
}


def affordance_fields(builder: RowBuilder, node: PackNode, fields: RowsByKey) -> RowsByKey:
    affordance, pack = node.value, builder.context.pack
    use, pipeline = resolve_use(affordance, pack.clock), node.child("effect_pipeline")
    assert pipeline
    fields = {key: rows for key, rows in fields.items() if key != "effect_pipeline"} | builder.rows_by_key(pipeline)
    labels, shown = dict(_LABELS), set(_primary_keys(affordance, use, clock=pack.clock))
    if not pack.clock:
        labels |= {"on_start": "Gives", "per_tick": "Gives, for each step it takes"}
    for key, label in labels.items():
        is_inactive = key != "operating_hours" and key not in shown and not _applies(key, affordance, use)
        is_advanced = key != "operating_hours" and key not in shown
        fields[key] = [_relabelled(row, fields[key][0], label, is_advanced, is_inactive) for row in fields[key]]
    fields["duration_ticks"] = [replace(fields["duration_ticks"][0], unit="step")]
    fields["position"] = [_position_row(fields["position"][0], affordance, pack)]
    color = next(
        islice(affordance_appearances(pack.affordances.affordances, meter_appearances(pack)), int(node.path[-1]), None)
    ).color
    fields |= {key: [replace(fields[key][0], color=color)] for key in ("icon", "color")}
    fields["icon"] = [replace(fields["icon"][0], placeholder=affordance.name)]
    if not pack.clock:
        fields["operating_hours"] = list(_without_clock(fields["operating_hours"][0]))
    paid, unpaid = _cost_keys(affordance, clock=pack.clock)
    if getattr(affordance, unpaid) and not use.costs:
        message = f"Its costs were set for a clock that is {'off' if pack.clock else 'on'}, and are not paid."
        charge = partial(_copy_value, (*node.path, unpaid), (*node.path, paid))
        fields[paid].append(FormRow((*node.path, paid), ControlKind.NOTE, message, "Charge them", handler=charge))
    order = ["name", "icon", "color", "position", *labels]
    return {key: fields[key] for key in order} | fields


def _cost_keys(affordance: Affordance, *, clock: bool) -> tuple[str, str]:
    """Return the key of the costs that are paid, and the key of those that are not."""
    per_use = not clock or (affordance.is_instant and (affordance.costs or not affordance.costs_per_tick))
    return ("costs", "costs_per_tick") if per_use else ("costs_per_tick", "costs")


def _applies(key: str, affordance: Affordance, use: AffordanceUse) -> bool:
    return key in use.effects or (key == "duration_ticks" and not affordance.is_instant and "per_tick" in use.effects)


def _primary_keys(affordance: Affordance, use: AffordanceUse, *, clock: bool) -> Iterator[str]:
    """Yield the keys to put first. Of the lists that could apply, one that is empty and seldom wanted is left out. With
    the clock off, `on_start` overrides the other lists, so the form offers one way or the other."""
    yield _cost_keys(affordance, clock=clock)[0]
    if not affordance.is_instant:
        yield "duration_ticks"
    is_by_ticks = "per_tick" in use.effects and any(use.effects[key] for key in ("per_tick", "on_completion"))
    wanted = {
        "on_start": not is_by_ticks,
        "per_tick": clock or is_by_ticks,
        "on_completion": clock or is_by_ticks or "on_failure" in use.effects,
        "on_failure": True,
    }
    yield from (key for key, amounts in use.effects.items() if amounts or wanted.get(key))


def _relabelled(row: FormRow, first: FormRow, label: str, is_advanced: bool, is_inactive: bool) -> FormRow:
    lead = row.key_row and replace(row.key_row, name=row.key_row.name.replace(first.name, label, 1))
    name, shown = row.name.replace(first.name, label, 1), label if row is first else row.label
    return replace(row, label=shown, name=name, key_row=lead, is_advanced=is_advanced, is_inactive=is_inactive)


def _without_clock(hours: FormRow) -> Iterator[FormRow]:
    yield replace(hours, is_inactive=True)
    message = "Hours and steps count only with a clock."
    yield FormRow(_CLOCK, ControlKind.NOTE, message, "Turn the clock on", handler=_enable_clock)


def _enable_clock(document: Document, _: object) -> None:
    document.apply_edit("turn the clock on", lambda source: editing.put(source, _CLOCK, value=True))


def _copy_value(origin: PackPath, to: PackPath, document: Document, _: object) -> None:
    document.put(to, editing.raw_value(document.source, origin))


def _position_row(row: FormRow, affordance: Affordance, pack: TownPack) -> FormRow:
    """Return the row for `position`. If the grid's `map` places the affordance, the row edits the map."""
    if pack.substrate.type == "aspatial":
        return replace(row, is_advanced=True, is_inactive=True)
    grid = pack.substrate.grid
    if affordance.position is not None or not grid:
        return row
    symbols = {symbol for symbol, name in grid.legend.items() if name in (affordance.name, affordance.id)}
    cells = (
        (x, y, z)[: 2 + (len(grid.map) > 1)]
        for z, floor in enumerate(grid.map if symbols else ())
        for y, line in enumerate(floor.split())
        for x in (line.find(symbol) for symbol in symbols)
        if x >= 0
    )
    if (cell := next(cells, None)) is None:
        return replace(row, placeholder="see positions, under More") if affordance.positions else row
    if sum(floor.count(symbol) for floor in grid.map for symbol in symbols) > 1:
        row = replace(row, label="First position")
    return replace(
        row, value=", ".join(map(str, cell)), is_set=True, handler=partial(_move_on_map, row.path[:-1], cell)
    )


def _move_on_map(path: PackPath, cell: tuple[int, ...], document: Document, typed: Any) -> None:
    editor = MapEditorModel(document)
    copies = editor.layout.by_affordance[int(path[-1])]
    copy = next((copy for copy in copies if copy.position[: len(cell)] == cell), copies[0])
    to = tuple(int(token) for token in typed or () if re.fullmatch("[0-9]{1,9}", token))
    if typed is None:
        editor.toggle_pin(copy)
    elif len(to) == len(typed) and editor.layout.contains(to):
        editor.move(copy, to)
    else:
        raise WorldloomError(f"Not changed: that is no cell of the {editor.layout.geometry.describe()}.")
