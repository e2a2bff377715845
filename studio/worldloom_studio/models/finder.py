"""Fuzzy search for the command palette, over commands and the pack's entries."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from worldloom.universe.findings import Path
from worldloom.universe.schema.base import Reference, Section

_NAMING_KEYS = ("name", "id", "cue_id", "label")


class Choice(NamedTuple):
    title: str
    note: str
    """The item's shortcut, or what kind of thing it is."""
    act: Callable[[], object]


def matching(choices: Sequence[Choice], query: str) -> list[Choice]:
    """Return the items that match the query, best first. Equally good ones keep their order."""
    query = query.strip().casefold()
    ranked = [(rank, choice) for choice in choices if (rank := _rank(choice, query)) is not None]
    return [choice for _, choice in sorted(ranked, key=lambda pair: pair[0])]


def _rank(choice: Choice, query: str) -> int | None:
    title = choice.title.casefold()
    letters = iter(title)
    tests = (
        title == query,
        title.startswith(query),
        all(word in title for word in query.split()),
        all(word in f"{title} {choice.note.casefold()}" for word in query.split()),
        all(letter in letters for letter in query),
    )
    return tests.index(True) if any(tests) else None


def named_entries(pack: Any) -> Iterator[tuple[str, Path]]:
    """Yield the name and path of every named entry in a parsed pack of any kind."""
    for stem, file in vars(pack).items():
        yield from _within(file, (stem,))


def _within(section: Section, path: Path) -> Iterator[tuple[str, Path]]:
    for key in type(section).model_fields:
        value = getattr(section, key) if key in section.model_fields_set else None
        if isinstance(value, Section):
            yield from _within(value, (*path, key))
        members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        for place, member in members:
            if isinstance(member, Section):
                names = (place, *(getattr(member, naming, None) for naming in _NAMING_KEYS))
                if name := next(
                    (name for name in names if isinstance(name, str) and not isinstance(name, Reference)), ""
                ):
                    yield name, (*path, key, place)
                yield from _within(member, (*path, key, place))
