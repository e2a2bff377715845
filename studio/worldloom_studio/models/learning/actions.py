"""A town's actions as their editor lists them, and the edits that keep their three files in agreement."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass, replace

from worldloom.errors import WorldloomError
from worldloom.universe import PackSource, editing
from worldloom.universe.findings import Findings, Path
from worldloom.universe.parse import parse_file
from worldloom.universe.schema.actions import Labels, LabelsFile
from worldloom.universe.schema.pack import Pack
from worldloom.universe.town.actions import Action, label_actions
from worldloom.universe.town.rules import ActionKind
from worldloom.universe.town.symbols import Symbols, declare
from worldloom_studio.models.document import Document
from worldloom_studio.models.wording import dotted

CUSTOM = ("global_actions", "custom_actions")
ENABLED = ("training", "training", "enabled_actions")
INTERACTION = ("training", "environment", "interaction")

_SLOTS = 8
_BUILT_IN = {ActionKind.MOVE: "moves", ActionKind.INTERACT: "uses an affordance", ActionKind.WAIT: "stays put"}


@dataclass(frozen=True)
class Listed:
    name: str
    label: str
    enabled: bool
    summary: str
    slot: int | None
    """The action's key among custom labels. An action without one always goes by its name."""
    path: Path
    """Where a custom action is declared. Empty for a built-in one."""


def symbols_of(document: Document) -> Symbols:
    """Return the symbols that the draft declares. Raises PackError if it has no valid space, or a name twice."""
    return declare(document.draft.pack, Findings(document.source))


def listed_actions(pack: Pack, symbols: Symbols) -> list[Listed]:
    actions, own = symbols.actions, itertools.count()
    numbered = LabelsFile(custom={slot: str(slot) for slot in range(max(_SLOTS, len(actions)))})
    slots = label_actions(replace(pack, action_labels=numbered), symbols.geometry, actions)
    return [
        Listed(
            action.name,
            label,
            action.enabled,
            _summary(action),
            None if slot == action.name else int(slot),
            (*CUSTOM, next(own)) if action.custom else (),
        )
        for action, label, slot in zip(actions, label_actions(pack, symbols.geometry, actions), slots, strict=True)
    ]


def enable(document: Document, name: str, enabled: bool) -> None:
    """Enable or disable an action, by `enabled_actions` if possible, since global_actions.yaml may be shared."""
    pack, actions = document.draft.pack, listed_actions(document.draft.pack, symbols_of(document))
    if not enabled and not any(action.enabled for action in actions if action.name != name):
        raise WorldloomError("The agent needs at least one action.")
    names, path = [action.name for action in actions], next(a.path for a in actions if a.name == name)
    allowed = _allowed(pack, names)

    def edit(source: PackSource) -> PackSource:
        if enabled and path and not pack.global_actions.custom_actions[path[-1]].enabled:
            source = editing.put(source, (*path, "enabled"), True)
        return _allow(document, source, allowed | {name} if enabled else allowed - {name}, names)

    document.change(f"{'enable' if enabled else 'disable'} {name}", edit, ENABLED)


def choose_interaction(document: Document, interaction: str) -> None:
    """Set `interaction` and update `enabled_actions`, as INTERACT and the USE_ actions replace each other."""
    pack, before = document.draft.pack, symbols_of(document).actions

    def edit(source: PackSource) -> PackSource:
        source = editing.put(source, INTERACTION, interaction)
        after = declare(replace(pack, training=parse_file(source, "training")), Findings(source)).actions
        old, new = [action.name for action in before], [action.name for action in after]
        allowed = _allowed(pack, old)
        if allowed & (set(old) - set(new)):
            allowed = (allowed & set(new)) | (set(new) - set(old))
        return _allow(document, source, allowed, new)

    if interaction != pack.environment.interaction:
        document.change("change what INTERACT does", edit, INTERACTION)


def add_action(document: Document) -> None:
    """Add a custom action that restores a little of the first meter."""
    pack, names = document.draft.pack, [action.name for action in symbols_of(document).actions]
    name = next(name for number in itertools.count(1) if (name := f"ACTION_{number}") not in names)
    path = (*CUSTOM, len(pack.global_actions.custom_actions))

    def edit(source: PackSource) -> PackSource:
        effects = {bar.name: 0.002 for bar in pack.bars.in_order()[:1]}
        source = editing.insert(source, CUSTOM, {"name": name, "effects": effects})
        return _allow(document, source, _allowed(pack, names) | {name}, [*names, name])

    document.change(f"add {name}", edit, path)
    document.select(path)


def labels_of(pack: Pack) -> tuple[Path, Labels]:
    """Return the action labels and their path, which is the top of their file or one level down."""
    nested = pack.action_labels.action_labels
    return (("action_labels", "action_labels"), nested) if nested else (("action_labels",), pack.action_labels)


def choose_preset(document: Document, preset: str) -> None:
    path, _ = labels_of(document.draft.pack)

    def edit(source: PackSource) -> PackSource:
        return editing.remove(editing.put(source, (*path, "preset"), preset), (*path, "custom"))

    document.change("change the labels", edit, path)


def relabel(document: Document, slot: int, label: str) -> None:
    """Set an action's label; an empty one restores the default. A preset cannot stand beside custom labels, so it is
    first written out."""
    pack, symbols = document.draft.pack, symbols_of(document)
    path, labels = labels_of(pack)
    usual = listed_actions(replace(pack, action_labels=LabelsFile()), symbols)
    kept = {action.slot: action.label for action in listed_actions(pack, symbols) if action not in usual}

    def edit(source: PackSource) -> PackSource:
        if labels.preset:
            source = editing.remove(editing.put(source, (*path, "custom"), kept), (*path, "preset"))
        at = (*path, "custom", str(slot))
        return editing.put(source, at, label) if label else editing.remove(source, at)

    document.change("change a label", edit, path)


def shared_file(source: PackSource) -> str | None:
    file = source.file_name(CUSTOM[0])
    return file if file in source.inherited else None


def _allowed(pack: Pack, names: list[str]) -> set[str]:
    listed = pack.training.training.enabled_actions
    return set(names if listed is None else listed)


def _allow(document: Document, source: PackSource, allowed: Collection[str], names: list[str]) -> PackSource:
    """Make `enabled_actions` list `enabled_names`, editing it item by item. A list that would hold every action is
    dropped, unless the saved file has one."""
    listed, wanted = editing.written(source, ENABLED), [name for name in names if name in allowed]
    if listed is not None and set(listed) == set(wanted):
        return source
    if wanted == names and editing.written(document.store.saved, ENABLED) is None:
        return editing.remove(source, ENABLED)
    if listed is None:
        return editing.put(source, ENABLED, wanted)
    for name in wanted:
        source = source if name in listed else editing.insert(source, ENABLED, name)
    for index in reversed(range(len(listed))):
        source = source if listed[index] in wanted else editing.remove(source, (*ENABLED, index))
    return source


def _summary(action: Action) -> str:
    if (own := action.custom) is None:
        return _BUILT_IN[action.kind]
    changes = [*((meter, -cost) for meter, cost in own.costs.items()), *own.effects.items()]
    summary = dotted(
        "moves" if own.delta or own.teleport_to else "",
        *(f"{meter} {amount:+g}" for meter, amount in changes),
        *(f"writes {write.variable_id}" for write in own.writes),
    )
    return summary or "does nothing"
