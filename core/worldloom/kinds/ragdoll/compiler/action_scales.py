"""Resolve the range and strength of each ragdoll action from control.yaml.

The entry for one side overrides that for the pair, which overrides the default.
"""

from collections.abc import Collection
from typing import NamedTuple

from worldloom.kinds.ragdoll.schema.body import BodyFile, ControlFile
from worldloom.kinds.ragdoll.skeleton import BONES, JOINTS, without_side
from worldloom.universe.diagnostics import join_names, suggest
from worldloom.universe.findings import KEY, Findings

ACTION_NAMES = {"joint_targets": JOINTS, "bone_impulses": BONES}
"""The action names of each `actions` preset: the joints or the bones."""

_IMPULSE_PER_KILOGRAM = 0.2


class ActionScale(NamedTuple):
    """The range and strength of one action, in the units of control.yaml."""

    low: float
    high: float
    strength: float

    @property
    def magnitude(self) -> float:
        """The value that an action of 1 maps to: the larger absolute end of the range."""
        return max(abs(self.low), abs(self.high))


def are_joint_targets(actions: Collection[str]) -> bool:
    """Whether these actions are the joints' targets, rather than impulses on the bones."""
    return JOINTS[0] in actions


def action_scales(body: BodyFile, control: ControlFile) -> dict[str, ActionScale]:
    """Return the scale of each action by its name."""
    return {name: _action_scale(body, control, name) for name in ACTION_NAMES[control.actions]}


def _action_scale(body: BodyFile, control: ControlFile, name: str) -> ActionScale:
    if control.actions == "joint_targets":
        joint = getattr(body.joints, without_side(name))
        span, strength = (joint.limits[0] - joint.rest, joint.limits[1] - joint.rest), 1.0
    else:
        span, strength = (-1.0, 1.0), round(_IMPULSE_PER_KILOGRAM * getattr(body.bones, without_side(name)).mass, 6)
    entries = getattr(control, control.actions)
    for drive in filter(None, (entries.get(without_side(name)), entries.get(name))):
        span, strength = drive.range or span, strength if drive.strength is None else drive.strength
    return ActionScale(*span, strength)


def check_drives(control: ControlFile, findings: Findings) -> None:
    """Report entries of control.yaml that name no joint or bone, or whose range is out of bounds."""
    for preset, parts in ACTION_NAMES.items():
        known = list(dict.fromkeys([*map(without_side, parts), *parts]))
        for name, drive in getattr(control, preset).items():
            if name not in known:
                hint = suggest(name, known, f"There are {join_names(known)}.")
                noun = preset.partition("_")[0]
                findings.error("BAD_VALUE", ("control", preset, name, KEY), f'there is no {noun} "{name}"', hint)
            elif preset == "bone_impulses" and drive.range and max(map(abs, drive.range)) > 1:
                hint = "it is a share of `strength`; raise that instead"
                findings.error("BAD_VALUE", ("control", preset, name, "range"), "the range must lie within ±1", hint)
