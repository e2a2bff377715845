"""Adapt a section's rows to the rest of the pack: which are visible or inactive, and how they are edited."""

from dataclasses import replace
from functools import partial
from typing import Any

from worldloom.kinds.town.compiler.crosscheck import EXTRINSIC_KEYS
from worldloom.kinds.town.editing import refactor
from worldloom.kinds.town.editing.mentions import DECLARATION_PATHS
from worldloom.kinds.town.kind import TOWN
from worldloom.kinds.town.schema.affordances import Affordance
from worldloom.kinds.town.schema.bars import Bar
from worldloom.kinds.town.schema.substrate import SubstrateFile
from worldloom.universe.findings import KEY, PackPath
from worldloom.universe.relevance.settings import is_relevant
from worldloom.universe.schema.reward import Extrinsic, Modifier
from worldloom_studio.models.design.curriculum import stages
from worldloom_studio.models.design.reward import modifiers, terms
from worldloom_studio.models.forms.field_types import PackNode
from worldloom_studio.models.forms.row_builder import RowBuilder, RowsByKey
from worldloom_studio.models.forms.rows import ControlKind, FormRow
from worldloom_studio.models.town import actions, entries, observation
from worldloom_studio.models.town.affordance_form import affordance_fields
from worldloom_studio.models.town.map.editor import MapEditorModel
from worldloom_studio.models.town.map.reshaping import SpaceKind, shape_for
from worldloom_studio.models.workspace.document import Document

_ADDERS: dict[PackPath, Any] = {
    entries.METERS: entries.add_meter,
    entries.AFFORDANCES: entries.add_affordance,
    entries.DEATHS: entries.add_death,
    entries.CASCADES: entries.add_cascade,
    ("cues", "simple_cues"): entries.add_cue,
    DECLARATION_PATHS["action"]: actions.add_action,
    DECLARATION_PATHS["variable"]: observation.add_variable,
    terms.SHAPING: terms.add_term,
    terms.MODIFIERS: modifiers.add_modifier,
    stages.STAGES: stages.add_stage,
}
"""The function that adds an entry to each of a town's collections that needs more than initial values."""
_OVERRIDABLE_LISTS: dict[PackPath, str | None] = {
    entries.CASCADES: "name",
    entries.MODULATION_ENTRIES: "name",
    entries.CUES: "cue_id",
    entries.COMPOUND_CUES: "cue_id",
    entries.DEATHS: None,
    terms.SHAPING: None,
}
"""The lists whose entries only a stage's overrides can refer to, each with the key of the name that they may use."""
_SUBSTRATE_DEFAULTS: dict[str, tuple[SpaceKind, int]] = {
    "grid": ("grid", 2),
    "gridnd": ("gridnd", 4),
    "continuous": ("continuous", 2),
    "continuousnd": ("continuous", 4),
    "aspatial": ("aspatial", 0),
}
"""The kind of space and the number of axes that each `type` begins with."""


def rows_for_pack(builder: RowBuilder, node: PackNode) -> RowsByKey:
    fields = builder.rows_by_key(node)
    for key, rows in fields.items():
        if not is_relevant(builder.context.pack, node.value, key):
            fields[key] = _marked_inactive(rows)
    if builder.context.source.kind is not TOWN:
        return fields
    match node.value:
        case Affordance():
            fields = affordance_fields(builder, node, fields)
            fields["id"] = [replace(fields["id"][0], handler=partial(_change_id, node.path))]
        case Bar(name=name):
            color = builder.context.meter_colors[name]
            fields = {key: [replace(row, color=color) for row in rows] for key, rows in fields.items()}
            fields["icon"] = [replace(fields["icon"][0], placeholder="")]
        case Extrinsic(type=formula):
            unread = {key for keys in EXTRINSIC_KEYS.values() for key in keys} - set(EXTRINSIC_KEYS[formula])
            fields |= {key: _marked_inactive(fields[key]) for key in unread}
            fields["type"] = [replace(fields["type"][0], handler=terms.set_formula)]
        case Modifier():
            fields["ranges"][0] = replace(fields["ranges"][0], handler=partial(_split_widest, node))
        case SubstrateFile() as file:
            fields = {key: rows for key, rows in fields.items() if key not in {*file.blocks} - {file.block_name}}
            fields["type"] = [replace(fields["type"][0], handler=_change_substrate)]
    for key, (heading, *rest) in fields.items():
        if add := _ADDERS.get(heading.path):
            fields[key] = [replace(heading, handler=partial(_add, add)), *rest]
    return _with_renaming(node.path, fields)


def may_be_referenced(document: Document, entry: PackPath) -> bool:
    """Whether removing an entry must first show what refers to it."""
    return document.source.kind is TOWN and entry[:-1] in (*DECLARATION_PATHS.values(), *_OVERRIDABLE_LISTS)


def _marked_inactive(rows: list[FormRow]) -> list[FormRow]:
    return [replace(row, is_advanced=True, is_inactive=True) for row in rows]


def _add(add: Any, document: Document, option: str | None) -> None:
    add(document, *filter(None, [option]))


def _split_widest(modifier: PackNode, document: Document, _: object) -> None:
    """Add a range to a modifier by splitting its widest, since they must cover 0 to 1 exactly once."""
    widths = [entry.max - entry.min for _, entry in modifiers.sorted_ranges(modifier.value)]
    modifiers.split_range(document, str(modifier.path[-1]), widths.index(max(widths)))


def _change_substrate(document: Document, kind: str) -> str | None:
    """Change the substrate's type as the Map tab does, so that the affordances are carried over."""
    if kind == document.draft.pack.substrate.type:
        return None
    editor = MapEditorModel(document)
    editor.reshape(shape_for(editor.layout, *_SUBSTRATE_DEFAULTS[kind]))
    document.select(("substrate", "type"))
    return " ".join(editor.notes)


def _with_renaming(path: PackPath, fields: RowsByKey) -> RowsByKey:
    """Make the row of an entry's name also rename every reference to it."""
    if (key := _OVERRIDABLE_LISTS.get(path[:-1])) and fields[key][0].is_set:
        return fields | {key: [replace(fields[key][0], handler=partial(_relabel, (*path, key)))]}
    kind = next((kind for kind, home in DECLARATION_PATHS.items() if home == path[:-1]), None)
    if kind is None:
        return fields
    key = "id" if kind == "variable" else "name"
    if key not in fields:
        own = FormRow(
            (*path, KEY), ControlKind.TEXT, "Name", path[-1], name="Name", help=f"How others refer to the {kind}."
        )
        fields = {key: [own]} | fields
    return fields | {key: [replace(fields[key][0], handler=partial(_rename, path))]}


def _change_id(path: PackPath, document: Document, new: str | None) -> None:
    document.apply_edit("change id", lambda source: refactor.change_id(source, path, new), (*path, "id"))


def _relabel(path: PackPath, document: Document, name: str | None) -> None:
    if name:
        entries.rename(document, path[:-1], name)
    else:
        document.remove(path)


def _rename(path: PackPath, document: Document, name: str | None) -> str | None:
    return entries.rename(document, path, name or "")
