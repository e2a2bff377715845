"""Edits of a modifier that keep its ranges covering 0 to 1 exactly once. Ranges are counted from the lowest."""

from collections.abc import Hashable
from itertools import count

from worldloom.errors import WorldloomError
from worldloom.universe import PackSource, editing
from worldloom.universe.findings import Path
from worldloom.universe.schema.reward import Modifier, ModifierRange
from worldloom_studio.models.document import Document
from worldloom_studio.models.reward.terms import EXTRINSIC, MODIFIERS, needs

NARROWEST = 0.01


def in_order(modifier: Modifier) -> list[tuple[int, ModifierRange]]:
    """Return the ranges from the lowest, each with its index in the text, which may list them in any order."""
    return sorted(enumerate(modifier.ranges), key=lambda entry: entry[1].min)


def add_modifier(document: Document, meter: str | None = None) -> None:
    """Add a modifier that halves the main reward while a meter is low."""
    pack = document.draft.pack
    meter = meter or needs(pack)[0]
    names = (f"low_{meter[:40]}" + f"_{number}" * (number > 1) for number in count(1))
    name = next(name for name in names if name not in pack.reward.modifiers)
    ranges = [{"min": 0.0, "max": 0.3, "multiplier": 0.5}, {"min": 0.3, "max": 1.0, "multiplier": 1.0}]

    def add(source: PackSource) -> PackSource:
        source = editing.put(source, (*MODIFIERS, name), {"bar": meter, "ranges": ranges})
        return editing.insert(source, (*EXTRINSIC, "apply_modifiers"), name)

    document.change("add a modifier", add, (*MODIFIERS, name))
    document.select((*MODIFIERS, name))


def set_applied(document: Document, name: str, target: Path, applied: bool) -> None:
    """Add or remove a modifier in `apply_modifiers` of `target`, the section whose reward it multiplies."""
    path = (*target, "apply_modifiers")
    others = [
        str(each) for each in getattr(document.draft.pack.reward, str(target[-1])).apply_modifiers if each != name
    ]
    wanted = [*others, name] if applied else others
    document.change(
        f"change what {name} applies to",
        lambda source: editing.put(source, path, wanted) if wanted else editing.remove(source, path),
        (*MODIFIERS, name),
    )


def move_boundary(document: Document, name: str, number: int, value: float, gesture: Hashable | None = None) -> None:
    """Move the upper end of a range, and with it the lower end of the next. It stops short of emptying either."""
    (below, lower), (above, upper) = _ranges(document, name)[number : number + 2]
    least, most = min(lower.min + NARROWEST, lower.max), max(upper.max - NARROWEST, upper.min)
    value = round(max(least, min(round(value, 2), most)), 6)

    def move(source: PackSource) -> PackSource:
        source = editing.put(source, _at(name, below, "max"), value)
        return editing.put(source, _at(name, above, "min"), value)

    document.change(f"move a boundary of {name}", move, (*MODIFIERS, name), gesture)


def split_range(document: Document, name: str, number: int, at: float | None = None) -> None:
    """Split a range in two, by default in the middle. Both parts keep its multiplier."""
    index, whole = _ranges(document, name)[number]
    at = round((whole.min + whole.max) / 2 if at is None else at, 2)
    if not whole.min < at < whole.max:
        raise WorldloomError("That would leave an empty range. Split a wider one, nearer its middle.")
    upper = {"min": at, "max": whole.max, "multiplier": whole.multiplier}

    def split(source: PackSource) -> PackSource:
        return editing.insert(editing.put(source, _at(name, index, "max"), at), _at(name), upper, index + 1)

    document.change(f"split a range of {name}", split, (*MODIFIERS, name))


def remove_range(document: Document, name: str, number: int) -> None:
    """Remove a range, and extend the one below to cover it; for the lowest, the one above."""
    ranges = _ranges(document, name)
    if len(ranges) == 1:
        raise WorldloomError("A modifier needs at least one range.")
    index, gone = ranges[number]
    heir, end, value = (ranges[number - 1][0], "max", gone.max) if number else (ranges[1][0], "min", gone.min)

    def remove(source: PackSource) -> PackSource:
        return editing.remove(editing.put(source, _at(name, heir, end), value), _at(name, index))

    document.change(f"remove a range of {name}", remove, (*MODIFIERS, name))


def _ranges(document: Document, name: str) -> list[tuple[int, ModifierRange]]:
    return in_order(document.draft.pack.reward.modifiers[name])


def _at(name: str, *keys: str | int) -> Path:
    return (*MODIFIERS, name, "ranges", *keys)
