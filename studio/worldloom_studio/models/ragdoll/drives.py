"""A ragdoll's actions as its Actions tab lists and edits them."""

from dataclasses import dataclass

from worldloom.universe import PackSource, editing
from worldloom.universe.findings import Path
from worldloom.universe.ragdoll.drives import PARTS, Gearing, gearings
from worldloom.universe.ragdoll.skeleton import BONES, bone_of, mirrored, unsided
from worldloom.universe.schema.ragdoll import RagdollPack
from worldloom_studio.models.document import Document
from worldloom_studio.models.forms.numbers import Span

_DEGREES = "In degrees from the standing pose"


@dataclass(frozen=True)
class Listed:
    """One action, or a left and right pair with the same settings."""

    name: str
    path: Path
    gearing: Gearing
    bones: tuple[str, ...]
    spans: tuple[Span, Span]
    """The sliders' ranges, for the ends of the action's range and for its strength."""
    units: tuple[str, str]

    @property
    def summary(self) -> str:
        (low, high, strength), unit = self.gearing, "°" * (self.units[0] == _DEGREES)
        return f"{low:g}{unit} to {high:g}{unit} · {f'{strength:.0%}' if unit else f'{strength:g} N·s'}"


def listed(pack: RagdollPack) -> list[Listed]:
    """Return the rows of the actions. The two of a pair are listed separately once either has an entry of its own."""
    preset, drives = pack.control.actions, gearings(pack.body, pack.control)
    entries, found = getattr(pack.control, preset), dict[str, list[str]]()
    for action in PARTS[preset]:
        found.setdefault(action if action in entries or mirrored(action) in entries else unsided(action), []).append(
            action
        )
    if preset == "bone_impulses":
        spans, units = (Span(-1, 1), Span(0, 10)), ("As a share of the strength", "In N·s")
    else:
        spans, units = (Span(-120, 120), Span(0, 2)), (_DEGREES, "As a share of the motor's torque")
    return [
        Listed(
            name,
            ("control", preset, name),
            drives[actions[0]],
            tuple(action if action in BONES else bone_of(action) for action in actions),
            spans,
            units,
        )
        for name, actions in found.items()
    ]


def set_end(document: Document, action: Listed, end: int, value: float, gesture: object = None) -> None:
    """Set the low (0) or high (1) end of an action's range. An end that passes the other takes it along."""
    low, high, _ = action.gearing
    document.put((*action.path, "range"), [min(low, value), value] if end else [value, max(high, value)], gesture)


def set_apart(document: Document, action: Listed, is_apart: bool) -> None:
    """Give the left and right of a pair an entry each, or merge them with this row's settings."""
    section, pair = action.path[:-1], unsided(action.name)
    values = {"range": [action.gearing.low, action.gearing.high], "strength": action.gearing.strength}

    def edit(source: PackSource) -> PackSource:
        for side in (f"left_{pair}", f"right_{pair}"):
            source = (
                editing.put(source, (*section, side), values) if is_apart else editing.remove(source, (*section, side))
            )
        return source if is_apart else editing.put(source, (*section, pair), values)

    document.change("set the sides apart" if is_apart else "make the sides alike", edit, action.path)
    document.select((*section, f"left_{pair}" if is_apart else pair))
