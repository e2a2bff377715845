"""Turn what is entered in a form's row into an edit of the pack's text."""

from collections.abc import Callable
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.universe import PackSource, editing
from worldloom.universe.editing import names
from worldloom.universe.findings import KEY, Path
from worldloom.universe.schema.affordances import Amount
from worldloom.universe.schema.base import Section
from worldloom_studio.models.entries import free_name
from worldloom_studio.models.forms.blanks import blank, blank_section
from worldloom_studio.models.forms.rows import Control, Member, Row
from worldloom_studio.models.forms.shapes import Spot, field, spot_at, trail
from worldloom_studio.models.forms.spelling import plain
from worldloom_studio.models.forms.vocabulary import Vocabulary

Edit = Callable[[PackSource], PackSource]
_NAMING_KEYS = ("name", "cue_id", "id")


def setting(row: Row, value: Any, words: Vocabulary) -> Edit:
    """Return the edit that sets a row's value. None resets it to its default."""
    path = row.path
    if row.control is Control.NEW:
        return in_turn(*(_putting((*path, key), member, words) for key, member in value.items()))
    if path[-1] == KEY:
        if not value:
            raise WorldloomError("Not changed: it needs a name.")
        return lambda source: editing.rename_key(source, path[:-1], value)
    if value is None:
        return removing(row.member or Member(path, 0), words)
    if row.shape.variants:
        section, old = row.shape.variants[value], editing.written(words.source, path[:-1])
        kept = {key: member for key, member in old.items() if key in section.model_fields} | {"type": value}
        return _putting(path[:-1], blank_section(section, words, kept), words)
    edit, owner = _putting(path, value, words), spot_at(words.pack, path[:-1])
    block = owner.member(value) if owner and row.shape.choices else None
    if block and block.shape.is_section and block.value is None:  # the choice names the block that describes it
        return in_turn(edit, _putting(block.path, blank(block.shape, words), words))
    return edit


def adding(spot: Spot, option: str | None, words: Vocabulary) -> tuple[Edit, Path]:
    """Return the edit that adds an entry to a collection, or creates an unset section, and the new value's path."""
    if spot.shape.is_section:
        return _putting(spot.path, blank(spot.shape, words), words), spot.path
    shape, present = spot.shape.parts[-1], list(spot.value or ())
    if spot.shape.kind is dict:
        path = (*spot.path, option or free_name("new", present))
        value = blank(field(Amount, "amount") if shape.is_number else shape, words)
        return _putting(path, value, words), path
    if shape.variants:
        value = blank_section(shape.variants[str(option)], words)
    elif shape.is_section:
        value = blank_section(shape.kind, words, {"meter": option} if option else None)
        for key in value.keys() & _NAMING_KEYS:
            value[key] = free_name(value[key], _names_beside(spot, key, words))
    else:
        is_picture = bool(present) and "\n" in str(present[-1])
        value = option or (present[-1] if is_picture else blank(shape, words))
    path = (*spot.path, len(present))
    return in_turn(_spelling_out(path, words), lambda source: editing.insert(source, spot.path, value)), path


def removing(member: Member, words: Vocabulary) -> Edit:
    """Return the edit that removes an entry. Containers that it leaves empty go too, where that means the same or is
    required."""

    def remove(source: PackSource) -> PackSource:
        source, way = editing.remove(source, member.path), list(trail(words.pack, member.path[:-1]))
        for owner, spot in zip(way[-2::-1], way[:0:-1], strict=True):
            if editing.written(source, spot.path) or not _can_go(owner, spot):
                break
            source = editing.remove(source, spot.path)
        return source

    return in_turn(_spelling_out(member.path, words), remove)


def moving(member: Member, to: int, words: Vocabulary) -> Edit:
    move = names.move if _has_overrides(words) else editing.move
    return in_turn(_spelling_out(member.path, words), lambda source: move(source, member.path, to))


def _has_overrides(words: Vocabulary) -> bool:
    """Whether any stage has overrides, whose addresses may refer to a list's entries by index."""
    return words.pack is not None and any(stage.overrides for stage in words.pack.training.curriculum.stages)


def _names_beside(spot: Spot, key: str, words: Vocabulary) -> set[str]:
    """Return the names in a list and in its sibling lists, which may share a namespace."""
    siblings = (editing.written(words.source, spot.path[:-1]) or {}).values()
    lists = (entries for entries in siblings if isinstance(entries, list))
    return {str(entry.get(key)) for entries in lists for entry in entries if isinstance(entry, dict)}


def _can_go(owner: Spot, spot: Spot) -> bool:
    if not isinstance(owner.value, Section):
        return False
    default = type(owner.value).model_fields[str(spot.path[-1])].default
    return not spot.shape.is_section if default is None else plain(default) in ([], {})


def _putting(path: Path, value: Any, words: Vocabulary) -> Edit:
    return in_turn(_spelling_out(path, words), lambda source: editing.put(source, path, value))


def _spelling_out(path: Path, words: Vocabulary) -> Edit:
    """Return the edit that expands any default or shorthand on the way to `path`, so that a part can change."""

    def spell_out(source: PackSource) -> PackSource:
        for spot in list(trail(words.pack, path[:-1]))[1:]:
            given = editing.written(source, spot.path)
            is_full = isinstance(given, list if isinstance(spot.value, list) else dict)
            if is_full and isinstance(given, list) and len(given) > len(spot.value):
                is_full = not spot.shape.parts[0].is_numbers  # one point, standing for a list of one
            if not is_full and (spelt := plain(spot.value)):
                source = editing.put(source, spot.path, spelt)
        return source

    return spell_out


def in_turn(*edits: Edit) -> Edit:
    def edit(source: PackSource) -> PackSource:
        for each in edits:
            source = each(source)
        return source

    return edit
