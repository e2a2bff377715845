"""Edits of a modifier that keep its ranges covering 0 to 1 exactly once. Ranges are counted from the lowest."""

from collections.abc import Hashable
from itertools import count

from worldloom.errors import WorldloomError
from worldloom.universe import PackSource, editing
from worldloom.universe.findings import PackPath
from worldloom.universe.schema.reward import Modifier, ModifierRange
from worldloom_studio.models.town.reward.terms import EXTRINSIC, MODIFIERS, vital_meters
from worldloom_studio.models.workspace.document import Document

MIN_RANGE_WIDTH = 0.01


def sorted_ranges(modifier: Modifier) -> list[tuple[int, ModifierRange]]:
    """Return the ranges from the lowest, each with its index in the text, which may list them in any order."""
    return sorted(enumerate(modifier.ranges), key=lambda entry: entry[1].min)


def add_modifier(document: Document, meter: str | None = None) -> None:
    """Add a modifier that halves the main reward while a meter is low."""
    pack = document.draft.pack
    meter = meter or vital_meters(pack)[0]
    names = (f"low_{meter[:40]}" + f"_{number}" * (number > 1) for number in count(1))
    name = next(name for name in names if name not in pack.reward.modifiers)
    ranges = [{"min": 0.0, "max": 0.3, "multiplier": 0.5}, {"min": 0.3, "max": 1.0, "multiplier": 1.0}]

    def add(source: PackSource) -> PackSource:
        source = editing.put(source, (*MODIFIERS, name), {"bar": meter, "ranges": ranges})
        return editing.insert(source, (*EXTRINSIC, "apply_modifiers"), name)

    document.apply_edit("add a modifier", add, (*MODIFIERS, name))
    document.select((*MODIFIERS, name))


def set_applied(document: Document, name: str, target: PackPath, applied: bool) -> None:
    """Add or remove a modifier in `apply_modifiers` of `target`, the section whose reward it multiplies."""
    path = (*target, "apply_modifiers")
    others = [
        str(each) for each in getattr(document.draft.pack.reward, str(target[-1])).apply_modifiers if each != name
    ]
    wanted = [*others, name] if applied else others
    document.apply_edit(
        f"change what {name} applies to",
        lambda source: editing.put(source, path, wanted) if wanted else editing.remove(source, path),
        (*MODIFIERS, name),
    )


def move_boundary(document: Document, name: str, number: int, value: float, merge_key: Hashable | None = None) -> None:
    """Move the upper end of a range, and with it the lower end of the next. It stops short of emptying either."""
    (below, lower), (above, upper) = _ranges(document, name)[number : number + 2]
    low, high = min(lower.min + MIN_RANGE_WIDTH, lower.max), max(upper.max - MIN_RANGE_WIDTH, upper.min)
    value = round(max(low, min(round(value, 2), high)), 6)

    def move(source: PackSource) -> PackSource:
        source = editing.put(source, _range_path(name, below, "max"), value)
        return editing.put(source, _range_path(name, above, "min"), value)

    document.apply_edit(f"move a boundary of {name}", move, (*MODIFIERS, name), merge_key)


def split_range(document: Document, name: str, number: int, at: float | None = None) -> None:
    """Split a range in two, by default in the middle. Both parts keep its multiplier."""
    index, original = _ranges(document, name)[number]
    at = round((original.min + original.max) / 2 if at is None else at, 2)
    if not original.min < at < original.max:
        raise WorldloomError("That would leave an empty range. Split a wider one, nearer its middle.")
    upper = {"min": at, "max": original.max, "multiplier": original.multiplier}

    def split(source: PackSource) -> PackSource:
        return editing.insert(
            editing.put(source, _range_path(name, index, "max"), at), _range_path(name), upper, index + 1
        )

    document.apply_edit(f"split a range of {name}", split, (*MODIFIERS, name))


def remove_range(document: Document, name: str, number: int) -> None:
    """Remove a range, and extend the one below to cover it; for the lowest, the one above."""
    ranges = _ranges(document, name)
    if len(ranges) == 1:
        raise WorldloomError("A modifier needs at least one range.")
    index, removed = ranges[number]
    neighbour, end, value = (
        (ranges[number - 1][0], "max", removed.max) if number else (ranges[1][0], "min", removed.min)
    )

    def remove(source: PackSource) -> PackSource:
        return editing.remove(editing.put(source, _range_path(name, neighbour, end), value), _range_path(name, index))

    document.apply_edit(f"remove a range of {name}", remove, (*MODIFIERS, name))


def _ranges(document: Document, name: str) -> list[tuple[int, ModifierRange]]:
    return sorted_ranges(document.draft.pack.reward.modifiers[name])


def _range_path(name: str, *keys: str | int) -> PackPath:
    return (*MODIFIERS, name, "ranges", *keys)
