"""Adapt a section's rows to the rest of the pack: which are visible or inactive, and how they are edited."""

from dataclasses import replace
from functools import partial
from typing import Any

from worldloom.universe.editing import names
from worldloom.universe.editing.mentions import HOMES
from worldloom.universe.findings import KEY, Path
from worldloom.universe.kinds import TOWN
from worldloom.universe.relevance import is_read
from worldloom.universe.schema.affordances import Affordance
from worldloom.universe.schema.bars import Bar
from worldloom.universe.schema.reward import Extrinsic, Modifier
from worldloom.universe.schema.substrate import SubstrateFile
from worldloom.universe.town.crosscheck import EXTRINSIC_KEYS
from worldloom_studio.models import entries
from worldloom_studio.models.document import Document
from worldloom_studio.models.forms.affordances import affordance_fields
from worldloom_studio.models.forms.listing import Fields, Listing
from worldloom_studio.models.forms.rows import Control, Row
from worldloom_studio.models.forms.shapes import Spot
from worldloom_studio.models.learning import actions, observation, stages
from worldloom_studio.models.map.desk import Desk
from worldloom_studio.models.map.reshaping import Kind, shape_for
from worldloom_studio.models.reward import modifiers, terms

_ADDERS: dict[Path, Any] = {
    entries.METERS: entries.add_meter,
    entries.AFFORDANCES: entries.add_affordance,
    entries.DEATHS: entries.add_death,
    entries.CASCADES: entries.add_cascade,
    ("cues", "simple_cues"): entries.add_cue,
    HOMES["action"]: actions.add_action,
    HOMES["variable"]: observation.add_variable,
    terms.SHAPING: terms.add_term,
    terms.MODIFIERS: modifiers.add_modifier,
    stages.STAGES: stages.add_stage,
}
"""The function that adds an entry to each of a town's collections that needs more than initial values."""
_ADDRESSED: dict[Path, str | None] = {
    entries.CASCADES: "name",
    entries.MODULATION_LIST: "name",
    entries.CUES: "cue_id",
    entries.COMPOUND_CUES: "cue_id",
    entries.DEATHS: None,
    terms.SHAPING: None,
}
"""The lists whose entries only a stage's overrides can refer to, each with the key of the name that they may use."""
_SPACES: dict[str, tuple[Kind, int]] = {
    "grid": ("grid", 2),
    "gridnd": ("gridnd", 4),
    "continuous": ("continuous", 2),
    "continuousnd": ("continuous", 4),
    "aspatial": ("aspatial", 0),
}
"""The kind of space and the number of axes that each `type` begins with."""


def tailored_fields(listing: Listing, spot: Spot) -> Fields:
    fields = listing.fields(spot)
    for key, rows in fields.items():
        if not is_read(listing.words.pack, spot.value, key):
            fields[key] = _idle(rows)
    if listing.words.source.kind is not TOWN:
        return fields
    match spot.value:
        case Affordance():
            fields = affordance_fields(listing, spot, fields)
            fields["id"] = [replace(fields["id"][0], action=partial(_change_id, spot.path))]
        case Bar(name=name):
            color = listing.words.colors[name]
            fields = {key: [replace(row, color=color) for row in rows] for key, rows in fields.items()}
            fields["icon"] = [replace(fields["icon"][0], hint="")]
        case Extrinsic(type=formula):
            unread = {key for keys in EXTRINSIC_KEYS.values() for key in keys} - set(EXTRINSIC_KEYS[formula])
            fields |= {key: _idle(fields[key]) for key in unread}
            fields["type"] = [replace(fields["type"][0], action=terms.choose_formula)]
        case Modifier():
            fields["ranges"][0] = replace(fields["ranges"][0], action=partial(_split_widest, spot))
        case SubstrateFile() as file:
            fields = {key: rows for key, rows in fields.items() if key not in {*file.blocks} - {file.block_name}}
            fields["type"] = [replace(fields["type"][0], action=_change_space)]
    for key, (heading, *rest) in fields.items():
        if add := _ADDERS.get(heading.path):
            fields[key] = [replace(heading, action=partial(_add, add)), *rest]
    return _with_renaming(spot.path, fields)


def has_uses(document: Document, entry: Path) -> bool:
    """Whether removing an entry must first show what refers to it."""
    return document.source.kind is TOWN and entry[:-1] in (*HOMES.values(), *_ADDRESSED)


def _idle(rows: list[Row]) -> list[Row]:
    return [replace(row, is_rare=True, is_idle=True) for row in rows]


def _add(add: Any, document: Document, option: str | None) -> None:
    add(document, *filter(None, [option]))


def _split_widest(modifier: Spot, document: Document, _: object) -> None:
    """Add a range to a modifier by splitting its widest, since they must cover 0 to 1 exactly once."""
    widths = [entry.max - entry.min for _, entry in modifiers.in_order(modifier.value)]
    modifiers.split_range(document, str(modifier.path[-1]), widths.index(max(widths)))


def _change_space(document: Document, kind: str) -> str | None:
    """Change the substrate's type as the Map tab does, so that the affordances are carried over."""
    if kind == document.draft.pack.substrate.type:
        return None
    desk = Desk(document)
    desk.reshape(shape_for(desk.layout, *_SPACES[kind]))
    document.select(("substrate", "type"))
    return " ".join(desk.notes)


def _with_renaming(path: Path, fields: Fields) -> Fields:
    """Make the row of an entry's name also rename every reference to it."""
    if (key := _ADDRESSED.get(path[:-1])) and fields[key][0].is_set:
        return fields | {key: [replace(fields[key][0], action=partial(_relabel, (*path, key)))]}
    kind = next((kind for kind, home in HOMES.items() if home == path[:-1]), None)
    if kind is None:
        return fields
    key = "id" if kind == "variable" else "name"
    if key not in fields:
        own = Row((*path, KEY), Control.TEXT, "Name", path[-1], name="Name", help=f"How others refer to the {kind}.")
        fields = {key: [own]} | fields
    return fields | {key: [replace(fields[key][0], action=partial(_rename, path))]}


def _change_id(path: Path, document: Document, new: str | None) -> None:
    document.change("change id", lambda source: names.change_id(source, path, new), (*path, "id"))


def _relabel(path: Path, document: Document, name: str | None) -> None:
    if name:
        entries.rename(document, path[:-1], name)
    else:
        document.remove(path)


def _rename(path: Path, document: Document, name: str | None) -> str | None:
    return entries.rename(document, path, name or "")
