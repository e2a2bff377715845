"""Work out what else must be removed or changed when an entry of a town is deleted, so that the pack stays valid."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

from pydantic import ValidationError

from worldloom.kinds.town.compiler.geometry import FLOOR
from worldloom.kinds.town.editing.mentions import (
    DECLARATION_PATHS,
    NameKind,
    find_declarations,
    find_mentions,
    names_declared,
)
from worldloom.kinds.town.editing.stage_overrides import is_within
from worldloom.kinds.town.schema.affordances import MultiTick, Probabilistic
from worldloom.kinds.town.schema.cascades import MODULATIONS
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe.editing.document_edits import PackChange
from worldloom.universe.editing.operations import raw_value
from worldloom.universe.findings import PackPath
from worldloom.universe.parsing.yaml_tree import Key
from worldloom.universe.schema.base import Section
from worldloom.universe.source.pack_source import PackSource

_GRID = ("substrate", "grid")
CURRENCY_PATH = ("bars", "currency")
_ENABLED = ("training", "environment", "enabled_affordances")


def changes_to_remove_name(source: PackSource, pack: TownPack, kind: NameKind, name: str) -> list[PackChange]:
    """Return the changes that delete a declared name and the entries that mention it."""
    return changes_to_remove(source, pack, _entries_naming(source, pack, kind, name))


def changes_to_remove(source: PackSource, pack: TownPack, entries: Iterable[PackPath]) -> list[PackChange]:
    """Return the changes that delete some entries and repair what depended on them."""
    deleted = set(entries)
    for number, modifier in enumerate(names_declared(pack, "modifier")):
        if (*DECLARATION_PATHS["modifier"], list(raw_value(source, DECLARATION_PATHS["modifier"]))[number]) in deleted:
            deleted.update(_entries_naming(source, pack, "modifier", modifier))
    deleted.update([*_orphaned_capabilities(pack, deleted), *_empty_categories(pack, deleted)])
    replacements = list(_replacement_enabled(pack, deleted))
    deleted.difference_update(change.path for change in replacements)
    deleted.update(list(_undersized_lists(source, pack, deleted)))
    return [*map(PackChange, deleted), *replacements, *_shifted_indices(pack, deleted), *_cleared_map(source, deleted)]


def simplify_changes(source: PackSource, changes: Iterable[PackChange]) -> list[PackChange]:
    """Drop duplicate changes and those inside a removed entry. A collection that loses every member becomes empty."""
    unique = {(change.path, change.is_key): change for change in changes}.values()
    removed = _by_parent(change.path for change in unique if change.value is None)
    outermost = [
        change
        for change in unique
        if not any(change.path[depth] in removed.get(change.path[:depth], ()) for depth in range(len(change.path) - 1))
    ]
    parents = {change.path[:-1]: raw_value(source, change.path[:-1]) for change in outermost if change.value is None}
    emptied = {path: members for path, members in parents.items() if len(members) == len(removed[path])}
    return [
        *(change for change in outermost if change.path[:-1] not in emptied),
        *(PackChange(path, [] if isinstance(members, list) else {}) for path, members in emptied.items()),
    ]


def _entries_naming(source: PackSource, pack: TownPack, kind: NameKind, name: str) -> Iterator[PackPath]:
    """Yield the paths of the entries that declare or mention a name."""
    found = [*find_declarations(source, pack, kind, name), *find_mentions(source, pack, kind, name)]
    if kind == "affordance":
        ids = {entry.id for entry in pack.affordances.affordances if entry.name == name and entry.id}
        found += [
            mention for id_ in ids - {*names_declared(pack, kind)} for mention in find_mentions(source, pack, kind, id_)
        ]
    return (mention.path if mention.is_key else _enclosing_entry(mention.path) for mention in found)


def _enclosing_entry(path: PackPath) -> PackPath:
    """Return the nearest enclosing member of a list, the legend or the modifiers. The currency is its own entry."""
    is_member = isinstance(path[-1], int) or path[:-1] in (DECLARATION_PATHS["modifier"], (*_GRID, "legend"))
    return path if is_member or path == CURRENCY_PATH else _enclosing_entry(path[:-1])


def _by_parent(paths: Iterable[PackPath]) -> dict[PackPath, set[Key]]:
    keys = defaultdict[PackPath, set[Key]](set)
    for path in paths:
        keys[path[:-1]].add(path[-1])
    return keys


def _undersized_lists(source: PackSource, pack: TownPack, deleted: set[PackPath]) -> Iterator[PackPath]:
    """Yield each list that falls below its minimum length, or its enclosing entry if the list is required."""
    for path, indices in _by_parent(deleted).items():
        members = raw_value(source, path)
        if not isinstance(members, list) or path in DECLARATION_PATHS.values() or len(members) - len(indices) > 1:
            continue
        section: Section = reduce(_member, path[:-1], pack)  # type: ignore[assignment]
        remaining = [member for index, member in enumerate(members) if index not in indices]
        try:
            type(section).model_validate(raw_value(source, path[:-1]) | {path[-1]: remaining})
        except ValidationError:
            yield _enclosing_entry(path) if type(section).model_fields[str(path[-1])].is_required() else path


def _member(value: Any, key: Key) -> Any:
    return value[key] if isinstance(key, int) else getattr(value, key)


def _orphaned_capabilities(pack: TownPack, deleted: set[PackPath]) -> Iterator[PackPath]:
    """Yield the capabilities that lose the effects that they require."""
    for number in {
        path[2] for path in deleted if is_within(path, DECLARATION_PATHS["affordance"]) and "effect_pipeline" in path
    }:
        affordance, path = pack.affordances.affordances[int(number)], (*DECLARATION_PATHS["affordance"], number)
        remaining = {
            key
            for key, amounts in vars(affordance.effect_pipeline).items()
            if any((*path, "effect_pipeline", key, index) not in deleted for index in range(len(amounts)))
        }
        for index, capability in enumerate(affordance.capabilities):
            if (isinstance(capability, MultiTick) and remaining.isdisjoint({"per_tick", "on_completion"})) or (
                isinstance(capability, Probabilistic) and not remaining >= {"on_completion", "on_failure"}
            ):
                yield (*path, "capabilities", index)


def _empty_categories(pack: TownPack, deleted: set[PackPath]) -> Iterator[PackPath]:
    """Yield the categories of `execution_order` whose last cascade is deleted.

    They stay if that would empty the order while cascades remain, as every cascade would then fire.
    """
    cascades, order = pack.cascades.cascades, pack.cascades.execution_order
    remaining = {
        cascade.category for index, cascade in enumerate(cascades) if ("cascades", "cascades", index) not in deleted
    }
    emptied = {cascade.category for cascade in cascades} - remaining - {MODULATIONS}
    if not remaining or not emptied.issuperset(order):
        yield from (("cascades", "execution_order", index) for index, name in enumerate(order) if name in emptied)


def _replacement_enabled(pack: TownPack, deleted: set[PackPath]) -> Iterator[PackChange]:
    """Enable another affordance if the last enabled one is deleted, as with no list all would be deployed."""
    enabled = [(*_ENABLED, index) for index in range(len(pack.environment.enabled_affordances or ()))]
    remaining = [
        name
        for n, name in enumerate(names_declared(pack, "affordance"))
        if (*DECLARATION_PATHS["affordance"], n) not in deleted
    ]
    if enabled and remaining and deleted.issuperset(enabled):
        yield PackChange(enabled[0], remaining[0])


def _shifted_indices(pack: TownPack, deleted: set[PackPath]) -> Iterator[PackChange]:
    """Lower the `index` of each meter that comes after a deleted one."""
    indices = {bar.name: index for index, bar in enumerate(pack.bars.ordered_bars())}
    bars = {(*DECLARATION_PATHS["meter"], number): bar for number, bar in enumerate(pack.bars.bars)}
    vacated = [indices[bar.name] for path, bar in bars.items() if path in deleted]
    for path, bar in bars.items():
        if bar.index is not None and (shift := sum(index < bar.index for index in vacated)):
            yield PackChange((*path, "index"), str(bar.index - shift))


def _cleared_map(source: PackSource, deleted: set[PackPath]) -> Iterator[PackChange]:
    """Replace with floor each character of the map that is deleted from the legend."""
    symbols = "".join(str(path[-1]) for path in deleted if path[:-1] == (*_GRID, "legend") and len(str(path[-1])) == 1)
    cleared = str.maketrans(symbols, FLOOR * len(symbols))
    path = (*_GRID, "map")
    drawn = raw_value(source, path) or []
    floors = {path: drawn} if isinstance(drawn, str) else {(*path, z): floor for z, floor in enumerate(drawn)}
    for floor_path, floor in floors.items():
        if floor.translate(cleared) != floor:
            yield PackChange(floor_path, floor.translate(cleared))
