"""An affordance's form, which puts first the costs and effects that apply, given its type and the clock."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.universe import editing
from worldloom.universe.findings import Path
from worldloom.universe.schema.affordances import Affordance
from worldloom.universe.schema.pack import Pack
from worldloom.universe.town.town import affordance_looks, meter_looks
from worldloom.universe.town.uses import Use, plan_use
from worldloom_studio.models.document import Document
from worldloom_studio.models.forms.listing import Fields, Listing
from worldloom_studio.models.forms.rows import Control, Row
from worldloom_studio.models.forms.shapes import Spot
from worldloom_studio.models.map.desk import Desk

_CLOCK: Path = ("training", "environment", "enable_temporal_mechanics")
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


def affordance_fields(listing: Listing, spot: Spot, fields: Fields) -> Fields:
    affordance, pack = spot.value, listing.words.pack
    use, pipeline = plan_use(affordance, pack.clock), spot.member("effect_pipeline")
    assert pipeline
    fields = {key: rows for key, rows in fields.items() if key != "effect_pipeline"} | listing.fields(pipeline)
    labels, shown = dict(_LABELS), set(_applying(affordance, use, clock=pack.clock))
    if not pack.clock:
        labels |= {"on_start": "Gives", "per_tick": "Gives, for each step it takes"}
    for key, label in labels.items():
        is_idle = key != "operating_hours" and key not in shown and not _applies(key, affordance, use)
        is_rare = key != "operating_hours" and key not in shown
        fields[key] = [_relabelled(row, fields[key][0], label, is_rare, is_idle) for row in fields[key]]
    fields["duration_ticks"] = [replace(fields["duration_ticks"][0], unit="step")]
    fields["position"] = [_position(fields["position"][0], affordance, pack)]
    color = next(
        islice(affordance_looks(pack.affordances.affordances, meter_looks(pack)), int(spot.path[-1]), None)
    ).color
    fields |= {key: [replace(fields[key][0], color=color)] for key in ("icon", "color")}
    fields["icon"] = [replace(fields["icon"][0], hint=affordance.name)]
    if not pack.clock:
        fields["operating_hours"] = list(_without_clock(fields["operating_hours"][0]))
    paid, unpaid = _cost_keys(affordance, clock=pack.clock)
    if getattr(affordance, unpaid) and not use.costs:
        sentence = f"Its costs were set for a clock that is {'off' if pack.clock else 'on'}, and are not paid."
        charge = partial(_copy, (*spot.path, unpaid), (*spot.path, paid))
        fields[paid].append(Row((*spot.path, paid), Control.NOTE, sentence, "Charge them", action=charge))
    order = ["name", "icon", "color", "position", *labels]
    return {key: fields[key] for key in order} | fields


def _cost_keys(affordance: Affordance, *, clock: bool) -> tuple[str, str]:
    """Return the key of the costs that are paid, and the key of those that are not."""
    per_use = not clock or (affordance.is_instant and (affordance.costs or not affordance.costs_per_tick))
    return ("costs", "costs_per_tick") if per_use else ("costs_per_tick", "costs")


def _applies(key: str, affordance: Affordance, use: Use) -> bool:
    return key in use.effects or (key == "duration_ticks" and not affordance.is_instant and "per_tick" in use.effects)


def _applying(affordance: Affordance, use: Use, *, clock: bool) -> Iterator[str]:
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


def _relabelled(row: Row, first: Row, label: str, is_rare: bool, is_idle: bool) -> Row:
    lead = row.lead and replace(row.lead, name=row.lead.name.replace(first.name, label, 1))
    name, shown = row.name.replace(first.name, label, 1), label if row is first else row.label
    return replace(row, label=shown, name=name, lead=lead, is_rare=is_rare, is_idle=is_idle)


def _without_clock(hours: Row) -> Iterator[Row]:
    yield replace(hours, is_idle=True)
    sentence = "Hours and steps count only with a clock."
    yield Row(_CLOCK, Control.NOTE, sentence, "Turn the clock on", action=_start_clock)


def _start_clock(document: Document, _: object) -> None:
    document.change("turn the clock on", lambda source: editing.put(source, _CLOCK, value=True))


def _copy(origin: Path, to: Path, document: Document, _: object) -> None:
    document.put(to, editing.written(document.source, origin))


def _position(row: Row, affordance: Affordance, pack: Pack) -> Row:
    """Return the row for `position`. If the grid's `map` places the affordance, the row edits the map."""
    if pack.substrate.type == "aspatial":
        return replace(row, is_rare=True, is_idle=True)
    grid = pack.substrate.grid
    if affordance.position is not None or not grid:
        return row
    marks = {mark for mark, name in grid.legend.items() if name in (affordance.name, affordance.id)}
    cells = (
        (x, y, z)[: 2 + (len(grid.map) > 1)]
        for z, floor in enumerate(grid.map if marks else ())
        for y, line in enumerate(floor.split())
        for x in (line.find(mark) for mark in marks)
        if x >= 0
    )
    if (cell := next(cells, None)) is None:
        return replace(row, hint="see positions, under More") if affordance.positions else row
    if sum(floor.count(mark) for floor in grid.map for mark in marks) > 1:
        row = replace(row, label="First position")
    return replace(row, value=", ".join(map(str, cell)), is_set=True, action=partial(_move, row.path[:-1], cell))


def _move(path: Path, cell: tuple[int, ...], document: Document, typed: Any) -> None:
    desk = Desk(document)
    copies = desk.layout.by_affordance[int(path[-1])]
    copy = next((copy for copy in copies if copy.at[: len(cell)] == cell), copies[0])
    to = tuple(int(token) for token in typed or () if re.fullmatch("[0-9]{1,9}", token))
    if typed is None:
        desk.toggle_pin(copy)
    elif len(to) == len(typed) and desk.layout.holds(to):
        desk.move(copy, to)
    else:
        raise WorldloomError(f"Not changed: that is no cell of the {desk.layout.geometry.describe()}.")
