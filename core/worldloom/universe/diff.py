"""List the settings in which two packs differ. As in their hashes, formatting, comments and looks do not count."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from worldloom.universe.findings import Findings
from worldloom.universe.overrides import NAME_KEYS
from worldloom.universe.parse import parse_pack
from worldloom.universe.schema.base import Cosmetic, Section, Unordered
from worldloom.universe.universe import Universe

_MAX_VALUE_LENGTH = 40

_Keys = tuple[str, ...]


@dataclass(frozen=True)
class Difference:
    """One value that differs. `before` and `after` are plain data, and None where a pack gives nothing."""

    keys: _Keys
    """The file's stem, then the keys in it. A list item is identified by its name, or else by its index."""
    before: Any
    after: Any

    @property
    def path(self) -> str:
        """The dotted address of the value, as `--set` takes it."""
        return ".".join(self.keys)

    def __str__(self) -> str:
        file, *keys = self.keys
        label = " ".join(keys[1:] if keys[1:] and keys[0] == file else keys if keys[1:] else self.keys)
        if self.before is None and isinstance(self.after, dict):
            return f"{label} added"
        if self.after is None and isinstance(self.before, dict):
            return f"{label} removed"
        before, after = _format_value(self.before), _format_value(self.after)
        return f"{label} changed" if max(len(before), len(after)) > _MAX_VALUE_LENGTH else f"{label} {before} → {after}"


def diff_packs(old: Universe, new: Universe) -> list[Difference]:
    """Return every value that differs between two universes, in the order of the files and their keys."""
    if old.kind != new.kind:
        return [Difference(("kind",), old.kind, new.kind)]
    return list(_compare((), *(vars(parse_pack(Findings(universe.source))) for universe in (old, new))))


def _compare(keys: _Keys, before: Any, after: Any) -> Iterator[Difference]:
    pair = before, after
    if all(isinstance(side, Section | None) for side in pair) and any(pair):
        same_type = type(before) is type(after)
        before, after = (_settings(side, defaults=same_type) if side else {} for side in pair)
    elif all(isinstance(side, list) and all(isinstance(item, Section) for item in side) for side in pair):
        yield from _compare_items(keys, before, after)
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _compare((*keys, str(key)), before.get(key), after.get(key))
    elif _to_plain(before) != _to_plain(after):
        yield Difference(keys, _to_plain(before), _to_plain(after))


def _compare_items(keys: _Keys, *lists: list[Section]) -> Iterator[Difference]:
    before, after = _by_name(*lists)
    for name in before | after:
        if name in before and name in after:
            yield from _compare((*keys, name), before[name], after[name])
        else:
            yield Difference((*keys, name), _to_plain(before.get(name)), _to_plain(after.get(name)))
    orders = [[name for name in side if name in before and name in after] for side in (before, after)]
    if orders[0] != orders[1]:
        yield Difference((*keys, "order"), *orders)


def _by_name(*lists: list[Section]) -> list[dict[str, Section]]:
    """Index each list by the first of `NAME_KEYS` that is unique in all of them, or else by position."""
    for key in NAME_KEYS:
        named = [{str(name): item for item in items if (name := getattr(item, key, None))} for items in lists]
        if list(map(len, named)) == list(map(len, lists)):
            return named
    return [{str(index): item for index, item in enumerate(items)} for items in lists]


def _settings(section: Section, *, defaults: bool) -> dict[str, Any]:
    stated, settings = section.explicit_settings(), {}
    for key, field in type(section).model_fields.items():
        if Cosmetic not in field.metadata and (key in stated or (defaults and not field.is_required())):
            value = stated.get(key, field.default)
            settings[key] = sorted(set(value)) if value and Unordered in field.metadata else value
    return settings


def _to_plain(value: Any) -> Any:
    match value:
        case Section():
            return _to_plain(_settings(value, defaults=False))
        case dict():
            return {str(key): _to_plain(member) for key, member in value.items()}
        case list() | tuple():
            return [_to_plain(member) for member in value]
    return value


def _format_value(value: Any) -> str:
    match value:
        case None:
            return "unset"
        case str():
            return value
        case float():
            return f"{value:.12g}"
        case list():
            return f"[{', '.join(map(_format_value, value))}]"
    return json.dumps(value, ensure_ascii=False)
