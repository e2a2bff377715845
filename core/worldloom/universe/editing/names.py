"""Rename, move or delete an entry of a town, and update everything that refers to it.

Each function raises WorldloomError if it cannot be done completely. An inherited file is shared with sibling packs, so
changing it gives the pack a copy of its own.
"""

from dataclasses import dataclass, replace

from pydantic import TypeAdapter, ValidationError

from worldloom.errors import WorldloomError
from worldloom.universe.compiler import check
from worldloom.universe.diagnostics import PackError, listed, suggest
from worldloom.universe.editing import packs, removal
from worldloom.universe.editing.mentions import HOMES, NameKind, declarations, declared, mentions
from worldloom.universe.editing.sizes import refitted
from worldloom.universe.editing.texts import Change
from worldloom.universe.editing.variants import after_move, with_overrides
from worldloom.universe.findings import Findings, Path
from worldloom.universe.kinds import TOWN
from worldloom.universe.parse import parse
from worldloom.universe.schema.bars import MONEY
from worldloom.universe.schema.base import Name
from worldloom.universe.schema.pack import Pack
from worldloom.universe.source import PackSource
from worldloom.universe.town.geometry import Geometry
from worldloom.universe.town.variables import SPACE_NEEDED, standard_variables

__all__ = [
    "HOMES",
    "NameKind",
    "Use",
    "caution",
    "change_id",
    "declaration",
    "delete",
    "delete_at",
    "entry_at",
    "move",
    "relabel",
    "rename",
    "uses",
    "uses_at",
]

_UNFEASIBLE = ("UAC-VAL-002", "UAC-VAL-005")
_ALLOW_UNFEASIBLE = ("training", "training", "allow_unfeasible_universe")


@dataclass(frozen=True)
class Use:
    """An entry that a deletion also removes or changes."""

    path: Path
    is_removed: bool


def rename(source: PackSource, kind: NameKind, old: str, new: str) -> PackSource:
    """Rename a declared name everywhere. If it is the currency, it stays the currency under its new name."""
    pack = _parsed(source)
    _require(pack, kind, old)
    if kind == "variable" and old in declared(pack, "meter"):
        kind = "meter"
    elif kind == "variable" and old in _standard_names(pack):
        raise WorldloomError(f'"{old}" is a standard variable, which the world fills under that name')
    if (new := _tidied(new)) == old:
        return source
    if owner := _owner(pack, kind, new):
        raise WorldloomError(f'"{new}" is already the name of {owner}')

    def plan(source: PackSource, pack: Pack) -> list[Change]:
        found = [*declarations(source, pack, kind, old), *mentions(source, pack, kind, old)]
        return [mention.changed_to(new) for mention in found]

    renamed = _changed(source, with_overrides(source, pack, plan))
    if kind == "meter" and old == pack.bars.money:
        renamed = packs.remove(renamed, removal.CURRENCY) if new == MONEY else packs.put(renamed, removal.CURRENCY, new)
    errors = [problem for problem in check(renamed).diagnostics if problem.severity == "error"]
    if errors and errors[0].code not in _UNFEASIBLE and check(source).universe:
        raise WorldloomError(f'{old} cannot be called "{new}": {errors[0].message}')
    return renamed


def change_id(source: PackSource, path: Path, new: str | None) -> PackSource:
    """Give the affordance at `path` another `id`. With none, whatever used the old one uses its name."""
    pack, place = _parsed(source), (*path, "id")
    affordance = pack.affordances.affordances[int(path[-1])]
    old, spelt = affordance.id, affordance.name if new is None else _tidied(new)
    if spelt not in (old, affordance.name) and (owner := _owner(pack, "affordance", spelt)):
        raise WorldloomError(f'"{spelt}" is already the name of {owner}')

    def plan(variant: PackSource, parsed: Pack) -> list[Change]:
        is_hidden = old in declared(parsed, "affordance")  # a name counts before an id
        found = [] if is_hidden else mentions(variant, parsed, "affordance", str(old))
        return [Change(place, spelt), *(mention.changed_to(spelt) for mention in found)]

    if old not in (None, spelt):
        source = _changed(source, with_overrides(source, pack, plan))
    return packs.remove(source, place) if new is None else packs.put(source, place, spelt)


def relabel(source: PackSource, path: Path, name: str) -> PackSource:
    """Set a name that only the address of an override can refer to, such as a cascade's. `path` ends with its key."""
    name = _tidied(name)
    if not isinstance(packs.written(source, path), str):
        return packs.put(source, path, name)
    return _changed(source, with_overrides(source, _parsed(source), lambda s, _: [Change(path, name)] * (s is source)))


def move(source: PackSource, path: Path, to: int) -> PackSource:
    """Give an entry another index in its list. The overrides of it and of its neighbours follow them."""
    pack, moved = _parsed(source), packs.move(source, path, to)
    return packs.apply(moved, list(after_move(source, moved, pack, path, to)))


def caution(source: PackSource, kind: NameKind, old: str, new: str) -> str | None:
    """Return a warning for the user if this renaming changes how the universe plays, or else None."""
    if kind == "meter" and old != MONEY == new.strip() and not packs.written(source, removal.CURRENCY):
        return f'A meter named "{MONEY}" is the currency: it must cover a cost before the cost is paid.'
    return None


def declaration(source: PackSource, kind: NameKind, name: str) -> Path:
    """Return the path of the entry that declares a name."""
    _require(pack := _parsed(source), kind, name)
    return next(declarations(source, pack, kind, name)).path[: len(HOMES[kind]) + 1]


def entry_at(source: PackSource, path: Path) -> tuple[NameKind, str] | None:
    """Return the kind and name of what is declared at `path`, or None if nothing can refer to it."""
    for kind, home in HOMES.items():
        name = (
            path[-1] if kind == "modifier" else packs.written(source, (*path, "id" if kind == "variable" else "name"))
        )
        if path[:-1] == home and name:
            return kind, _tidied(name)
    return None


def uses(source: PackSource, kind: NameKind, name: str) -> list[Use]:
    """Return what deleting a declared name would also remove or change."""
    return uses_at(source, declaration(source, kind, name))


def delete(source: PackSource, kind: NameKind, name: str) -> PackSource:
    """Delete a declared name, with the entries that depend on it."""
    return delete_at(source, declaration(source, kind, name))


def uses_at(source: PackSource, path: Path) -> list[Use]:
    """Return what `delete_at` would remove or change besides the entry itself, in the order of the files."""
    changes = _deletion(source, path)
    gone = {change.path for change in changes if change.value is None}
    found = {
        change.path: Use(change.path, change.path in gone)
        for change in changes
        if change.path != path and not any(change.path[:depth] in gone for depth in range(len(change.path)))
    }
    stems = list(TOWN.schemas)
    found_in_order = sorted(
        found.values(), key=lambda use: (stems.index(str(use.path[0])), packs.locate(source, use.path))
    )
    is_starved = _is_starved(source, refitted(source, _changed(source, changes)))
    return [*found_in_order, *[Use(_ALLOW_UNFEASIBLE, is_removed=False)] * is_starved]


def delete_at(source: PackSource, path: Path) -> PackSource:
    """Delete any entry of a town, named or not, with the entries that depend on it.

    If the town can then not be survived, `allow_unfeasible_universe` is set, so that it still compiles, with a warning.
    """
    edited = refitted(source, _changed(source, _deletion(source, path)))
    return packs.put(edited, _ALLOW_UNFEASIBLE, value=True) if _is_starved(source, edited) else edited


def _deletion(source: PackSource, path: Path) -> list[Change]:
    pack, entry = _parsed(source), entry_at(source, path)
    if entry and entry[0] == "meter" and len(pack.bars.bars) == 1:
        raise WorldloomError(f"{entry[1]} is the only meter, and a universe needs one")

    def is_sole(kind: NameKind, name: str) -> bool:
        """Whether this entry is the only declaration of the name, which therefore disappears with it."""
        is_filled = kind == "variable" and name in {*declared(pack, "meter"), *_standard_names(pack)}
        return not is_filled and declared(pack, kind).count(name) == 1

    def plan(variant: PackSource, parsed: Pack) -> list[Change]:
        if entry and is_sole(*entry):
            return removal.without_name(variant, parsed, *entry)
        return removal.without(variant, parsed, [path]) if variant is source else []

    return with_overrides(source, pack, plan)


def _is_starved(source: PackSource, edited: PackSource) -> bool:
    """Whether the pack compiled before the edit, and now fails a feasibility check."""
    codes = {problem.code for problem in check(edited).diagnostics if problem.severity == "error"}
    return not codes.isdisjoint(_UNFEASIBLE) and check(source).universe is not None


def _changed(source: PackSource, changes: list[Change]) -> PackSource:
    edited = packs.apply(source, removal.settled(source, changes))
    untouched = frozenset(file for file in source.inherited if edited.files[file] == source.files[file])
    return replace(edited, inherited=untouched)


def _parsed(source: PackSource) -> Pack:
    if source.kind is not TOWN:
        raise WorldloomError(f"{source.name} is {source.kind.noun}, which has no names of its own")
    try:
        return parse(Findings(source))
    except PackError as error:
        cause = error.diagnostics[0]
        raise WorldloomError(f"mend {cause.file}:{cause.line} first, or a use may be missed: {cause.message}") from None


def _require(pack: Pack, kind: NameKind, name: str) -> None:
    if name not in (names := declared(pack, kind)):
        hint = suggest(name, names, f"The pack declares {listed(names) if names else 'none'}.")
        raise WorldloomError(f'the pack declares no {kind} "{name}"\nhint: {hint}')


def _tidied(name: object) -> str:
    try:
        return TypeAdapter(Name).validate_python(name)
    except ValidationError as error:
        raise WorldloomError(error.errors()[0]["msg"].replace("String", "a name")) from None


def _owner(pack: Pack, kind: NameKind, name: str) -> str | None:
    """Describe what already has this name, or return None.

    Meters share a namespace with variables, and affordances' names share one with their ids.
    """
    taken = {f"another {kind}": declared(pack, kind)}
    if kind in ("meter", "variable"):
        taken |= {"a meter": declared(pack, "meter"), "a variable": declared(pack, "variable")}
        taken["a standard variable"] = [*_standard_names(pack), "true", "false"]
    elif kind == "affordance":
        taken["an affordance, as its id"] = [affordance.id or "" for affordance in pack.affordances.affordances]
    return next((owner for owner, names in taken.items() if name in names), None)


def _standard_names(pack: Pack) -> set[str]:
    standard = standard_variables(pack, Geometry("aspatial"), [])
    return {*SPACE_NEEDED, *(variable.name for variable in standard if not variable.is_meter)}
