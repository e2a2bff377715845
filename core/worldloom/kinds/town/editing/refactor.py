"""Rename, move or delete an entry of a town, and update everything that refers to it.

Each function raises WorldloomError if it cannot be done completely. An inherited file is shared with sibling packs, so
changing it gives the pack a copy of its own.
"""

from dataclasses import dataclass, replace

from pydantic import TypeAdapter, ValidationError

from worldloom.errors import WorldloomError
from worldloom.kinds.town.compiler.geometry import Geometry
from worldloom.kinds.town.compiler.variables import REQUIRED_SPACE, standard_variables
from worldloom.kinds.town.editing import removal
from worldloom.kinds.town.editing.mentions import (
    DECLARATION_PATHS,
    NameKind,
    find_declarations,
    find_mentions,
    names_declared,
)
from worldloom.kinds.town.editing.sizes import update_declared_sizes
from worldloom.kinds.town.editing.stage_overrides import changes_with_overrides, readdress_overrides
from worldloom.kinds.town.kind import TOWN
from worldloom.kinds.town.schema.bars import DEFAULT_CURRENCY
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe.compiler import check
from worldloom.universe.diagnostics import PackError, join_names, suggest
from worldloom.universe.editing import operations
from worldloom.universe.editing.document_edits import PackChange
from worldloom.universe.findings import Findings, PackPath
from worldloom.universe.parse import parse_pack
from worldloom.universe.schema.base import Name
from worldloom.universe.source.pack_source import PackSource

__all__ = [
    "DECLARATION_PATHS",
    "AffectedEntry",
    "NameKind",
    "affected_entries",
    "affected_entries_at",
    "change_id",
    "declaration_path",
    "delete",
    "delete_at",
    "entry_at",
    "move",
    "relabel",
    "rename",
    "rename_warning",
]

_UNFEASIBLE_CODES = ("UAC-VAL-002", "UAC-VAL-005")
_ALLOW_UNFEASIBLE = ("training", "training", "allow_unfeasible_universe")


@dataclass(frozen=True)
class AffectedEntry:
    """An entry that a deletion also removes or changes."""

    path: PackPath
    is_removed: bool


def rename(source: PackSource, kind: NameKind, old: str, new: str) -> PackSource:
    """Rename a declared name everywhere. If it is the currency, it stays the currency under its new name."""
    pack = _parse_town(source)
    _require_declared(pack, kind, old)
    if kind == "variable" and old in names_declared(pack, "meter"):
        kind = "meter"
    elif kind == "variable" and old in _standard_names(pack):
        raise WorldloomError(f'"{old}" is a standard variable, which the world fills under that name')
    if (new := _valid_name(new)) == old:
        return source
    if owner := _name_owner(pack, kind, new):
        raise WorldloomError(f'"{new}" is already the name of {owner}')

    def plan(source: PackSource, pack: TownPack) -> list[PackChange]:
        found = [*find_declarations(source, pack, kind, old), *find_mentions(source, pack, kind, old)]
        return [mention.changed_to(new) for mention in found]

    renamed = _apply_changes(source, changes_with_overrides(source, pack, plan))
    if kind == "meter" and old == pack.bars.currency_name:
        renamed = (
            operations.remove(renamed, removal.CURRENCY_PATH)
            if new == DEFAULT_CURRENCY
            else operations.put(renamed, removal.CURRENCY_PATH, new)
        )
    errors = [problem for problem in check(renamed).diagnostics if problem.severity == "error"]
    if errors and errors[0].code not in _UNFEASIBLE_CODES and check(source).universe:
        raise WorldloomError(f'{old} cannot be called "{new}": {errors[0].message}')
    return renamed


def change_id(source: PackSource, path: PackPath, new: str | None) -> PackSource:
    """Give the affordance at `path` another `id`. With none, whatever used the old one uses its name."""
    pack, id_path = _parse_town(source), (*path, "id")
    affordance = pack.affordances.affordances[int(path[-1])]
    old, new_id = affordance.id, affordance.name if new is None else _valid_name(new)
    if new_id not in (old, affordance.name) and (owner := _name_owner(pack, "affordance", new_id)):
        raise WorldloomError(f'"{new_id}" is already the name of {owner}')

    def plan(variant: PackSource, parsed: TownPack) -> list[PackChange]:
        is_hidden = old in names_declared(parsed, "affordance")  # a name counts before an id
        found = [] if is_hidden else find_mentions(variant, parsed, "affordance", str(old))
        return [PackChange(id_path, new_id), *(mention.changed_to(new_id) for mention in found)]

    if old not in (None, new_id):
        source = _apply_changes(source, changes_with_overrides(source, pack, plan))
    return operations.remove(source, id_path) if new is None else operations.put(source, id_path, new_id)


def relabel(source: PackSource, path: PackPath, name: str) -> PackSource:
    """Set a name that only the address of an override can refer to, such as a cascade's. `path` ends with its key."""
    name = _valid_name(name)
    if not isinstance(operations.raw_value(source, path), str):
        return operations.put(source, path, name)
    return _apply_changes(
        source,
        changes_with_overrides(source, _parse_town(source), lambda s, _: [PackChange(path, name)] * (s is source)),
    )


def move(source: PackSource, path: PackPath, to: int) -> PackSource:
    """Give an entry another index in its list. The overrides of it and of its neighbours follow them."""
    pack, moved = _parse_town(source), operations.move(source, path, to)
    return operations.apply_changes(moved, list(readdress_overrides(source, moved, pack, path, to)))


def rename_warning(source: PackSource, kind: NameKind, old: str, new: str) -> str | None:
    """Return a warning for the user if this renaming changes how the universe plays, or else None."""
    if (
        kind == "meter"
        and old != DEFAULT_CURRENCY == new.strip()
        and not operations.raw_value(source, removal.CURRENCY_PATH)
    ):
        return f'A meter named "{DEFAULT_CURRENCY}" is the currency: it must cover a cost before the cost is paid.'
    return None


def declaration_path(source: PackSource, kind: NameKind, name: str) -> PackPath:
    """Return the path of the entry that declares a name."""
    _require_declared(pack := _parse_town(source), kind, name)
    return next(find_declarations(source, pack, kind, name)).path[: len(DECLARATION_PATHS[kind]) + 1]


def entry_at(source: PackSource, path: PackPath) -> tuple[NameKind, str] | None:
    """Return the kind and name of what is declared at `path`, or None if nothing can refer to it."""
    for kind, list_path in DECLARATION_PATHS.items():
        name = (
            path[-1]
            if kind == "modifier"
            else operations.raw_value(source, (*path, "id" if kind == "variable" else "name"))
        )
        if path[:-1] == list_path and name:
            return kind, _valid_name(name)
    return None


def affected_entries(source: PackSource, kind: NameKind, name: str) -> list[AffectedEntry]:
    """Return what deleting a declared name would also remove or change."""
    return affected_entries_at(source, declaration_path(source, kind, name))


def delete(source: PackSource, kind: NameKind, name: str) -> PackSource:
    """Delete a declared name, with the entries that depend on it."""
    return delete_at(source, declaration_path(source, kind, name))


def affected_entries_at(source: PackSource, path: PackPath) -> list[AffectedEntry]:
    """Return what `delete_at` would remove or change besides the entry itself, in the order of the files."""
    changes = _deletion_changes(source, path)
    removed = {change.path for change in changes if change.value is None}
    found = {
        change.path: AffectedEntry(change.path, change.path in removed)
        for change in changes
        if change.path != path and not any(change.path[:depth] in removed for depth in range(len(change.path)))
    }
    stems = list(TOWN.schemas)
    found_in_order = sorted(
        found.values(), key=lambda entry: (stems.index(str(entry.path[0])), operations.locate(source, entry.path))
    )
    is_unfeasible = _became_unfeasible(source, update_declared_sizes(source, _apply_changes(source, changes)))
    return [*found_in_order, *[AffectedEntry(_ALLOW_UNFEASIBLE, is_removed=False)] * is_unfeasible]


def delete_at(source: PackSource, path: PackPath) -> PackSource:
    """Delete any entry of a town, named or not, with the entries that depend on it.

    If the town can then not be survived, `allow_unfeasible_universe` is set, so that it still compiles, with a warning.
    """
    edited = update_declared_sizes(source, _apply_changes(source, _deletion_changes(source, path)))
    return operations.put(edited, _ALLOW_UNFEASIBLE, value=True) if _became_unfeasible(source, edited) else edited


def _deletion_changes(source: PackSource, path: PackPath) -> list[PackChange]:
    pack, entry = _parse_town(source), entry_at(source, path)
    if entry and entry[0] == "meter" and len(pack.bars.bars) == 1:
        raise WorldloomError(f"{entry[1]} is the only meter, and a universe needs one")

    def is_only_declaration(kind: NameKind, name: str) -> bool:
        """Whether this entry is the only declaration of the name, which therefore disappears with it."""
        is_filled = kind == "variable" and name in {*names_declared(pack, "meter"), *_standard_names(pack)}
        return not is_filled and names_declared(pack, kind).count(name) == 1

    def plan(variant: PackSource, parsed: TownPack) -> list[PackChange]:
        if entry and is_only_declaration(*entry):
            return removal.changes_to_remove_name(variant, parsed, *entry)
        return removal.changes_to_remove(variant, parsed, [path]) if variant is source else []

    return changes_with_overrides(source, pack, plan)


def _became_unfeasible(source: PackSource, edited: PackSource) -> bool:
    """Whether the pack compiled before the edit, and now fails a feasibility check."""
    codes = {problem.code for problem in check(edited).diagnostics if problem.severity == "error"}
    return not codes.isdisjoint(_UNFEASIBLE_CODES) and check(source).universe is not None


def _apply_changes(source: PackSource, changes: list[PackChange]) -> PackSource:
    edited = operations.apply_changes(source, removal.simplify_changes(source, changes))
    untouched = frozenset(file for file in source.inherited if edited.files[file] == source.files[file])
    return replace(edited, inherited=untouched)


def _parse_town(source: PackSource) -> TownPack:
    if source.kind is not TOWN:
        raise WorldloomError(f"{source.name} is {source.kind.noun}, which has no names of its own")
    try:
        return parse_pack(Findings(source))
    except PackError as error:
        cause = error.diagnostics[0]
        raise WorldloomError(f"mend {cause.file}:{cause.line} first, or a use may be missed: {cause.message}") from None


def _require_declared(pack: TownPack, kind: NameKind, name: str) -> None:
    if name not in (names := names_declared(pack, kind)):
        hint = suggest(name, names, f"The pack declares {join_names(names) if names else 'none'}.")
        raise WorldloomError(f'the pack declares no {kind} "{name}"\nhint: {hint}')


def _valid_name(name: object) -> str:
    try:
        return TypeAdapter(Name).validate_python(name)
    except ValidationError as error:
        raise WorldloomError(error.errors()[0]["msg"].replace("String", "a name")) from None


def _name_owner(pack: TownPack, kind: NameKind, name: str) -> str | None:
    """Describe what already has this name, or return None.

    Meters share a namespace with variables, and affordances' names share one with their ids.
    """
    taken = {f"another {kind}": names_declared(pack, kind)}
    if kind in ("meter", "variable"):
        taken |= {"a meter": names_declared(pack, "meter"), "a variable": names_declared(pack, "variable")}
        taken["a standard variable"] = [*_standard_names(pack), "true", "false"]
    elif kind == "affordance":
        taken["an affordance, as its id"] = [affordance.id or "" for affordance in pack.affordances.affordances]
    return next((owner for owner, names in taken.items() if name in names), None)


def _standard_names(pack: TownPack) -> set[str]:
    standard = standard_variables(pack, Geometry("aspatial"), [])
    return {*REQUIRED_SPACE, *(variable.name for variable in standard if not variable.is_meter)}
