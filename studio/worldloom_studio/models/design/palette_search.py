"""Fuzzy search for the command palette, over commands and the pack's entries."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from worldloom.universe.findings import PackPath
from worldloom.universe.schema.base import Reference, Section

_NAME_KEYS = ("name", "id", "cue_id", "label")


class PaletteItem(NamedTuple):
    title: str
    detail: str
    """The item's shortcut, or what kind of thing it is."""
    activate: Callable[[], object]


def fuzzy_matches(items: Sequence[PaletteItem], query: str) -> list[PaletteItem]:
    """Return the items that match the query, best first. Equally good ones keep their order."""
    query = query.strip().casefold()
    ranked = [(rank, item) for item in items if (rank := _rank(item, query)) is not None]
    return [item for _, item in sorted(ranked, key=lambda pair: pair[0])]


def _rank(item: PaletteItem, query: str) -> int | None:
    title = item.title.casefold()
    letters = iter(title)
    tests = (
        title == query,
        title.startswith(query),
        all(word in title for word in query.split()),
        all(word in f"{title} {item.detail.casefold()}" for word in query.split()),
        all(letter in letters for letter in query),
    )
    return tests.index(True) if any(tests) else None


def named_entries(pack: Any) -> Iterator[tuple[str, PackPath]]:
    """Yield the name and path of every named entry in a parsed pack of any kind."""
    for stem, file in vars(pack).items():
        yield from _named_entries_in(file, (stem,))


def _named_entries_in(section: Section, path: PackPath) -> Iterator[tuple[str, PackPath]]:
    for key in type(section).model_fields:
        value = getattr(section, key) if key in section.model_fields_set else None
        if isinstance(value, Section):
            yield from _named_entries_in(value, (*path, key))
        members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        for subkey, member in members:
            if isinstance(member, Section):
                names = (subkey, *(getattr(member, name_key, None) for name_key in _NAME_KEYS))
                if name := next(
                    (name for name in names if isinstance(name, str) and not isinstance(name, Reference)), ""
                ):
                    yield name, (*path, key, subkey)
                yield from _named_entries_in(member, (*path, key, subkey))
