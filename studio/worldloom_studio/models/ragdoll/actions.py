"""A ragdoll's actions as its Actions tab lists and edits them."""

from dataclasses import dataclass

from worldloom.kinds.ragdoll.compiler.action_scales import ACTION_NAMES, ActionScale, action_scales
from worldloom.kinds.ragdoll.schema.pack import RagdollPack
from worldloom.kinds.ragdoll.skeleton import BONES, bone_of, mirror_name, without_side
from worldloom.universe import PackSource, editing
from worldloom.universe.findings import PackPath
from worldloom_studio.models.forms.numbers import NumberRange
from worldloom_studio.models.workspace.document import Document

_DEGREES = "In degrees from the standing pose"


@dataclass(frozen=True)
class DriveRow:
    """One action, or a left and right pair with the same settings."""

    name: str
    path: PackPath
    gearing: ActionScale
    bones: tuple[str, ...]
    slider_ranges: tuple[NumberRange, NumberRange]
    """The sliders' ranges, for the ends of the action's range and for its strength."""
    units: tuple[str, str]

    @property
    def summary(self) -> str:
        (low, high, strength), unit = self.gearing, "°" * (self.units[0] == _DEGREES)
        return f"{low:g}{unit} to {high:g}{unit} · {f'{strength:.0%}' if unit else f'{strength:g} N·s'}"


def drive_rows(pack: RagdollPack) -> list[DriveRow]:
    """Return the rows of the actions. The two of a pair are listed separately once either has an entry of its own."""
    preset, drives = pack.control.actions, action_scales(pack.body, pack.control)
    entries, found = getattr(pack.control, preset), dict[str, list[str]]()
    for action in ACTION_NAMES[preset]:
        found.setdefault(
            action if action in entries or mirror_name(action) in entries else without_side(action), []
        ).append(action)
    if preset == "bone_impulses":
        slider_ranges, units = (NumberRange(-1, 1), NumberRange(0, 10)), ("As a share of the strength", "In N·s")
    else:
        slider_ranges, units = (
            (NumberRange(-120, 120), NumberRange(0, 2)),
            (_DEGREES, "As a share of the motor's torque"),
        )
    return [
        DriveRow(
            name,
            ("control", preset, name),
            drives[actions[0]],
            tuple(action if action in BONES else bone_of(action) for action in actions),
            slider_ranges,
            units,
        )
        for name, actions in found.items()
    ]


def set_range_end(document: Document, action: DriveRow, end: int, value: float, merge_key: object = None) -> None:
    """Set the low (0) or high (1) end of an action's range. An end that passes the other takes it along."""
    low, high, _ = action.gearing
    document.put((*action.path, "range"), [min(low, value), value] if end else [value, max(high, value)], merge_key)


def set_sides_separate(document: Document, action: DriveRow, is_separate: bool) -> None:
    """Give the left and right of a pair an entry each, or merge them with this row's settings."""
    section, pair = action.path[:-1], without_side(action.name)
    values = {"range": [action.gearing.low, action.gearing.high], "strength": action.gearing.strength}

    def edit(source: PackSource) -> PackSource:
        for side in (f"left_{pair}", f"right_{pair}"):
            source = (
                editing.put(source, (*section, side), values)
                if is_separate
                else editing.remove(source, (*section, side))
            )
        return source if is_separate else editing.put(source, (*section, pair), values)

    document.apply_edit("set the sides apart" if is_separate else "make the sides alike", edit, action.path)
    document.select((*section, f"left_{pair}" if is_separate else pair))
