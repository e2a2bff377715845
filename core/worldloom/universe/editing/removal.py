"""Work out what else must be removed or changed when an entry of a town is deleted, so that the pack stays valid."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

from pydantic import ValidationError

from worldloom.universe.document import Key
from worldloom.universe.editing.mentions import HOMES, NameKind, declarations, declared, mentions
from worldloom.universe.editing.packs import written
from worldloom.universe.editing.texts import Change
from worldloom.universe.editing.variants import is_within
from worldloom.universe.findings import Path
from worldloom.universe.schema.affordances import MultiTick, Probabilistic
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.cascades import MODULATIONS
from worldloom.universe.schema.pack import Pack
from worldloom.universe.source import PackSource
from worldloom.universe.town.geometry import FLOOR

_GRID = ("substrate", "grid")
CURRENCY = ("bars", "currency")
_ENABLED = ("training", "environment", "enabled_affordances")


def without_name(source: PackSource, pack: Pack, kind: NameKind, name: str) -> list[Change]:
    """Return the changes that delete a declared name and the entries that mention it."""
    return without(source, pack, _holders(source, pack, kind, name))


def without(source: PackSource, pack: Pack, entries: Iterable[Path]) -> list[Change]:
    """Return the changes that delete some entries and repair what depended on them."""
    gone = set(entries)
    for number, modifier in enumerate(declared(pack, "modifier")):
        if (*HOMES["modifier"], list(written(source, HOMES["modifier"]))[number]) in gone:
            gone.update(_holders(source, pack, "modifier", modifier))
    gone.update([*_hollow_capabilities(pack, gone), *_empty_passes(pack, gone)])
    successors = list(_successors(pack, gone))
    gone.difference_update(change.path for change in successors)
    gone.update(list(_too_short(source, pack, gone)))
    return [*map(Change, gone), *successors, *_closed_ranks(pack, gone), *_cleared_map(source, gone)]


def settled(source: PackSource, changes: Iterable[Change]) -> list[Change]:
    """Drop duplicate changes and those inside a removed entry. A collection that loses every member becomes empty."""
    unique = {(change.path, change.is_key): change for change in changes}.values()
    removed = _by_parent(change.path for change in unique if change.value is None)
    outermost = [
        change
        for change in unique
        if not any(change.path[depth] in removed.get(change.path[:depth], ()) for depth in range(len(change.path) - 1))
    ]
    parents = {change.path[:-1]: written(source, change.path[:-1]) for change in outermost if change.value is None}
    emptied = {path: members for path, members in parents.items() if len(members) == len(removed[path])}
    return [
        *(change for change in outermost if change.path[:-1] not in emptied),
        *(Change(path, [] if isinstance(members, list) else {}) for path, members in emptied.items()),
    ]


def _holders(source: PackSource, pack: Pack, kind: NameKind, name: str) -> Iterator[Path]:
    """Yield the paths of the entries that declare or mention a name."""
    found = [*declarations(source, pack, kind, name), *mentions(source, pack, kind, name)]
    if kind == "affordance":
        ids = {entry.id for entry in pack.affordances.affordances if entry.name == name and entry.id}
        found += [mention for id_ in ids - {*declared(pack, kind)} for mention in mentions(source, pack, kind, id_)]
    return (mention.path if mention.is_key else _entry(mention.path) for mention in found)


def _entry(path: Path) -> Path:
    """Return the nearest enclosing member of a list, the legend or the modifiers. The currency is its own entry."""
    is_member = isinstance(path[-1], int) or path[:-1] in (HOMES["modifier"], (*_GRID, "legend"))
    return path if is_member or path == CURRENCY else _entry(path[:-1])


def _by_parent(paths: Iterable[Path]) -> dict[Path, set[Key]]:
    keys = defaultdict[Path, set[Key]](set)
    for path in paths:
        keys[path[:-1]].add(path[-1])
    return keys


def _too_short(source: PackSource, pack: Pack, gone: set[Path]) -> Iterator[Path]:
    """Yield each list that falls below its minimum length, or its enclosing entry if the list is required."""
    for path, indices in _by_parent(gone).items():
        members = written(source, path)
        if not isinstance(members, list) or path in HOMES.values() or len(members) - len(indices) > 1:
            continue
        section: Section = reduce(_member, path[:-1], pack)  # type: ignore[assignment]
        left = [member for index, member in enumerate(members) if index not in indices]
        try:
            type(section).model_validate(written(source, path[:-1]) | {path[-1]: left})
        except ValidationError:
            yield _entry(path) if type(section).model_fields[str(path[-1])].is_required() else path


def _member(value: Any, key: Key) -> Any:
    return value[key] if isinstance(key, int) else getattr(value, key)


def _hollow_capabilities(pack: Pack, gone: set[Path]) -> Iterator[Path]:
    """Yield the capabilities that lose the effects that they require."""
    for number in {path[2] for path in gone if is_within(path, HOMES["affordance"]) and "effect_pipeline" in path}:
        affordance, path = pack.affordances.affordances[int(number)], (*HOMES["affordance"], number)
        left = {
            key
            for key, amounts in vars(affordance.effect_pipeline).items()
            if any((*path, "effect_pipeline", key, index) not in gone for index in range(len(amounts)))
        }
        for index, capability in enumerate(affordance.capabilities):
            if (isinstance(capability, MultiTick) and left.isdisjoint({"per_tick", "on_completion"})) or (
                isinstance(capability, Probabilistic) and not left >= {"on_completion", "on_failure"}
            ):
                yield (*path, "capabilities", index)


def _empty_passes(pack: Pack, gone: set[Path]) -> Iterator[Path]:
    """Yield the categories of `execution_order` whose last cascade is deleted.

    They stay if that would empty the order while cascades remain, as every cascade would then fire.
    """
    cascades, order = pack.cascades.cascades, pack.cascades.execution_order
    left = {cascade.category for index, cascade in enumerate(cascades) if ("cascades", "cascades", index) not in gone}
    emptied = {cascade.category for cascade in cascades} - left - {MODULATIONS}
    if not left or not emptied.issuperset(order):
        yield from (("cascades", "execution_order", index) for index, name in enumerate(order) if name in emptied)


def _successors(pack: Pack, gone: set[Path]) -> Iterator[Change]:
    """Enable another affordance if the last enabled one is deleted, as with no list all would be deployed."""
    enabled = [(*_ENABLED, index) for index in range(len(pack.environment.enabled_affordances or ()))]
    left = [name for n, name in enumerate(declared(pack, "affordance")) if (*HOMES["affordance"], n) not in gone]
    if enabled and left and gone.issuperset(enabled):
        yield Change(enabled[0], left[0])


def _closed_ranks(pack: Pack, gone: set[Path]) -> Iterator[Change]:
    """Lower the `index` of each meter that comes after a deleted one."""
    places = {bar.name: place for place, bar in enumerate(pack.bars.in_order())}
    bars = {(*HOMES["meter"], number): bar for number, bar in enumerate(pack.bars.bars)}
    vacated = [places[bar.name] for path, bar in bars.items() if path in gone]
    for path, bar in bars.items():
        if bar.index is not None and (shift := sum(place < bar.index for place in vacated)):
            yield Change((*path, "index"), str(bar.index - shift))


def _cleared_map(source: PackSource, gone: set[Path]) -> Iterator[Change]:
    """Replace with floor each character of the map that is deleted from the legend."""
    symbols = "".join(str(path[-1]) for path in gone if path[:-1] == (*_GRID, "legend") and len(str(path[-1])) == 1)
    cleared = str.maketrans(symbols, FLOOR * len(symbols))
    path = (*_GRID, "map")
    drawn = written(source, path) or []
    floors = {path: drawn} if isinstance(drawn, str) else {(*path, z): floor for z, floor in enumerate(drawn)}
    for place, floor in floors.items():
        if floor.translate(cleared) != floor:
            yield Change(place, floor.translate(cleared))
