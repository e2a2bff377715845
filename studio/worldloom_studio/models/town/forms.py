"""What a town adds to the forms: the names that it declares, and rows whose edits reach across its files."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, cast

from worldloom.kinds.town.compiler.crosscheck import EXTRINSIC_KEYS
from worldloom.kinds.town.compiler.symbols import SymbolTable, build_symbol_table
from worldloom.kinds.town.editing import refactor
from worldloom.kinds.town.editing.mentions import DECLARATION_PATHS, NameKind, names_declared
from worldloom.kinds.town.schema.affordances import Affordance
from worldloom.kinds.town.schema.bars import Bar
from worldloom.kinds.town.schema.substrate import SubstrateFile
from worldloom.kinds.town.universe import meter_appearances
from worldloom.universe import PackError, PackSource, Universe
from worldloom.universe.findings import KEY, Findings, PackPath
from worldloom.universe.schema.reward import Extrinsic, Modifier
from worldloom_studio.models.design.curriculum import stages
from worldloom_studio.models.forms.context import FormContext
from worldloom_studio.models.forms.field_types import PackNode
from worldloom_studio.models.forms.row_builder import RowBuilder, RowsByKey
from worldloom_studio.models.forms.rows import ControlKind, FormRow, marked_inactive
from worldloom_studio.models.town import actions, entries, observation
from worldloom_studio.models.town.affordance_form import affordance_fields
from worldloom_studio.models.town.map.editor import MapEditorModel
from worldloom_studio.models.town.map.reshaping import SpaceKind, shape_for
from worldloom_studio.models.town.reward import modifiers, terms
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


class TownFormContext(FormContext):
    def names(self, kind: str) -> list[str]:
        names = names_declared(self.pack, cast(NameKind, kind))
        if kind == "variable":
            names += [*self.names("meter"), *(self._symbols.variables if self._symbols else ())]
        elif kind == "action" and self._symbols:
            names += [action.name for action in self._symbols.actions]
        return list(dict.fromkeys(names))

    def completions(self, universe: Universe | None) -> dict[str, list[str]]:
        if self.pack is None:
            return {}
        names: dict[str, list[str]] = {kind: names_declared(self.pack, kind) for kind in DECLARATION_PATHS}
        if universe:
            names["action"] += universe.action_names
            names["variable"] += [*names["meter"], *(observed.name for observed in universe.observation.fields)]
        return names

    @cached_property
    def meter_colors(self) -> dict[str, str]:
        return {name: look.color for name, look in meter_appearances(self.pack).items()} if self.pack else {}

    @property
    def axis_count(self) -> int:
        return self._symbols.geometry.axes if self._symbols else 2

    def noun(self, entry: PackPath) -> str:
        return next((kind for kind, home in DECLARATION_PATHS.items() if home == entry[:-1]), "")

    def may_be_referenced(self, entry: PackPath) -> bool:
        return entry[:-1] in (*DECLARATION_PATHS.values(), *_OVERRIDABLE_LISTS)

    def move(self, source: PackSource, entry: PackPath, to: int) -> PackSource:
        """Move an entry, and with it the stages' overrides, whose addresses may refer to entries by index."""
        has_overrides = self.pack and any(stage.overrides for stage in self.pack.training.curriculum.stages)
        return (refactor.move if has_overrides else super().move)(source, entry, to)

    @cached_property
    def _symbols(self) -> SymbolTable | None:
        with suppress(PackError):
            return build_symbol_table(self.pack, Findings(self.source)) if self.pack else None
        return None


def adapt_rows(builder: RowBuilder, node: PackNode, fields: RowsByKey) -> RowsByKey:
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
            fields |= {key: marked_inactive(fields[key]) for key in unread}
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
