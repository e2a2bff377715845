"""A town's actions as their editor lists them, and the edits that keep their three files in agreement."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass, replace

from worldloom.errors import WorldloomError
from worldloom.kinds.town.compiler.actions import TownAction, label_actions
from worldloom.kinds.town.compiler.symbols import SymbolTable, build_symbol_table
from worldloom.kinds.town.schema.actions import Labels, LabelsFile
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.tables import ActionKind
from worldloom.universe import PackSource, editing
from worldloom.universe.findings import Findings, PackPath
from worldloom.universe.parse import parse_file
from worldloom_studio.models.formatting import join_dotted
from worldloom_studio.models.workspace.document import Document

CUSTOM_ACTIONS = ("global_actions", "custom_actions")
ENABLED_ACTIONS = ("training", "training", "enabled_actions")
INTERACTION = ("training", "environment", "interaction")

_MIN_LABEL_SLOTS = 8
_BUILT_IN_SUMMARIES = {
    ActionKind.MOVE: "moves",
    ActionKind.INTERACT: "uses an affordance",
    ActionKind.WAIT: "stays put",
}


@dataclass(frozen=True)
class ActionRow:
    name: str
    label: str
    enabled: bool
    summary: str
    slot: int | None
    """The action's key among custom labels. An action without one always goes by its name."""
    path: PackPath
    """Where a custom action is declared. Empty for a built-in one."""


def symbols_of(document: Document) -> SymbolTable:
    """Return the symbols that the draft declares. Raises PackError if it has no valid space, or a name twice."""
    return build_symbol_table(document.draft.pack, Findings(document.source))


def action_rows(pack: TownPack, symbols: SymbolTable) -> list[ActionRow]:
    actions, own = symbols.actions, itertools.count()
    numbered = LabelsFile(custom={slot: str(slot) for slot in range(max(_MIN_LABEL_SLOTS, len(actions)))})
    slots = label_actions(replace(pack, action_labels=numbered), symbols.geometry, actions)
    return [
        ActionRow(
            action.name,
            label,
            action.enabled,
            _summary(action),
            None if slot == action.name else int(slot),
            (*CUSTOM_ACTIONS, next(own)) if action.custom else (),
        )
        for action, label, slot in zip(actions, label_actions(pack, symbols.geometry, actions), slots, strict=True)
    ]


def set_enabled(document: Document, name: str, enabled: bool) -> None:
    """Enable or disable an action, by `enabled_actions` if possible, since global_actions.yaml may be shared."""
    pack, actions = document.draft.pack, action_rows(document.draft.pack, symbols_of(document))
    if not enabled and not any(action.enabled for action in actions if action.name != name):
        raise WorldloomError("The agent needs at least one action.")
    names, path = [action.name for action in actions], next(a.path for a in actions if a.name == name)
    enabled_names = _enabled_names(pack, names)

    def edit(source: PackSource) -> PackSource:
        if enabled and path and not pack.global_actions.custom_actions[path[-1]].enabled:
            source = editing.put(source, (*path, "enabled"), True)
        return _write_enabled(document, source, enabled_names | {name} if enabled else enabled_names - {name}, names)

    document.apply_edit(f"{'enable' if enabled else 'disable'} {name}", edit, ENABLED_ACTIONS)


def set_interaction(document: Document, interaction: str) -> None:
    """Set `interaction` and update `enabled_actions`, as INTERACT and the USE_ actions replace each other."""
    pack, before = document.draft.pack, symbols_of(document).actions

    def edit(source: PackSource) -> PackSource:
        source = editing.put(source, INTERACTION, interaction)
        after = build_symbol_table(replace(pack, training=parse_file(source, "training")), Findings(source)).actions
        old, new = [action.name for action in before], [action.name for action in after]
        enabled_names = _enabled_names(pack, old)
        if enabled_names & (set(old) - set(new)):
            enabled_names = (enabled_names & set(new)) | (set(new) - set(old))
        return _write_enabled(document, source, enabled_names, new)

    if interaction != pack.environment.interaction:
        document.apply_edit("change what INTERACT does", edit, INTERACTION)


def add_action(document: Document) -> None:
    """Add a custom action that restores a little of the first meter."""
    pack, names = document.draft.pack, [action.name for action in symbols_of(document).actions]
    name = next(name for number in itertools.count(1) if (name := f"ACTION_{number}") not in names)
    path = (*CUSTOM_ACTIONS, len(pack.global_actions.custom_actions))

    def edit(source: PackSource) -> PackSource:
        effects = {bar.name: 0.002 for bar in pack.bars.ordered_bars()[:1]}
        source = editing.insert(source, CUSTOM_ACTIONS, {"name": name, "effects": effects})
        return _write_enabled(document, source, _enabled_names(pack, names) | {name}, [*names, name])

    document.apply_edit(f"add {name}", edit, path)
    document.select(path)


def labels_of(pack: TownPack) -> tuple[PackPath, Labels]:
    """Return the action labels and their path, which is the top of their file or one level down."""
    nested = pack.action_labels.action_labels
    return (("action_labels", "action_labels"), nested) if nested else (("action_labels",), pack.action_labels)


def set_label_preset(document: Document, preset: str) -> None:
    path, _ = labels_of(document.draft.pack)

    def edit(source: PackSource) -> PackSource:
        return editing.remove(editing.put(source, (*path, "preset"), preset), (*path, "custom"))

    document.apply_edit("change the labels", edit, path)


def set_label(document: Document, slot: int, label: str) -> None:
    """Set an action's label; an empty one restores the default. A preset cannot stand beside custom labels, so it is
    first written out."""
    pack, symbols = document.draft.pack, symbols_of(document)
    path, labels = labels_of(pack)
    default_rows = action_rows(replace(pack, action_labels=LabelsFile()), symbols)
    kept = {action.slot: action.label for action in action_rows(pack, symbols) if action not in default_rows}

    def edit(source: PackSource) -> PackSource:
        if labels.preset:
            source = editing.remove(editing.put(source, (*path, "custom"), kept), (*path, "preset"))
        at = (*path, "custom", str(slot))
        return editing.put(source, at, label) if label else editing.remove(source, at)

    document.apply_edit("change a label", edit, path)


def shared_file(source: PackSource) -> str | None:
    file = source.file_name(CUSTOM_ACTIONS[0])
    return file if file in source.inherited else None


def _enabled_names(pack: TownPack, names: list[str]) -> set[str]:
    listed = pack.training.training.enabled_actions
    return set(names if listed is None else listed)


def _write_enabled(
    document: Document, source: PackSource, enabled_names: Collection[str], names: list[str]
) -> PackSource:
    """Make `enabled_actions` list `enabled_names`, editing it item by item. A list that would hold every action is
    dropped, unless the saved file has one."""
    listed, wanted = editing.raw_value(source, ENABLED_ACTIONS), [name for name in names if name in enabled_names]
    if listed is not None and set(listed) == set(wanted):
        return source
    if wanted == names and editing.raw_value(document.store.saved, ENABLED_ACTIONS) is None:
        return editing.remove(source, ENABLED_ACTIONS)
    if listed is None:
        return editing.put(source, ENABLED_ACTIONS, wanted)
    for name in wanted:
        source = source if name in listed else editing.insert(source, ENABLED_ACTIONS, name)
    for index in reversed(range(len(listed))):
        source = source if listed[index] in wanted else editing.remove(source, (*ENABLED_ACTIONS, index))
    return source


def _summary(action: TownAction) -> str:
    if (own := action.custom) is None:
        return _BUILT_IN_SUMMARIES[action.kind]
    changes = [*((meter, -cost) for meter, cost in own.costs.items()), *own.effects.items()]
    summary = join_dotted(
        "moves" if own.delta or own.teleport_to else "",
        *(f"{meter} {amount:+g}" for meter, amount in changes),
        *(f"writes {write.variable_id}" for write in own.writes),
    )
    return summary or "does nothing"
