"""The animated previews of a ragdoll's editors. Each is an endless sequence of scenes, 30 to a second.

MuJoCo is imported when one begins.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from worldloom.kinds.ragdoll import tables
from worldloom.kinds.ragdoll.compiler.action_scales import action_scales
from worldloom.kinds.ragdoll.scene import RagdollScene
from worldloom.kinds.ragdoll.schema.body import BodyFile, ControlFile
from worldloom.kinds.ragdoll.schema.motion import MotionClip
from worldloom.kinds.ragdoll.skeleton import BONES, CONTROL_HZ, JOINTS, without_side
from worldloom.kinds.ragdoll.universe import total_mass

if TYPE_CHECKING:
    from worldloom.kinds.ragdoll.simulation.harness import Harness

_SWEEP_STEPS = 4 * CONTROL_HZ


def joint_preview(body: BodyFile, joint: str | None, first_step: int = 0) -> Iterator[RagdollScene]:
    """Yield scenes of the standing body as one joint swings between its limits. Of a pair, the right one moves."""
    from worldloom.kinds.ragdoll.simulation.mannequin import Mannequin, frame_qpos

    mannequin = Mannequin(body)
    standing = mannequin.scene(frame_qpos(mannequin.rest_frame))
    height = standing.pose.array[BONES.index("head"), 2] @ (0, 0, body.bones.head.length, 1)
    caption = f"{height:.2f} m tall · {total_mass(body):.1f} kg"
    for step in count(first_step):
        frame = mannequin.rest_frame.copy()
        if joint:
            hinge, swing = getattr(body.joints, joint), math.sin(math.tau * step / _SWEEP_STEPS)
            angle = hinge.rest + abs(swing) * (hinge.limits[swing > 0] - hinge.rest)
            frame[JOINTS.index(joint if joint in JOINTS else f"right_{joint}")] = math.radians(angle)
            caption = f"{angle:z.0f}°, within {hinge.limits[0]:g}° to {hinge.limits[1]:g}°"
        yield replace(mannequin.scene(frame_qpos(frame)), caption=caption)


def clip_preview(body: BodyFile, clip: MotionClip | None, first_step: int = 0) -> Iterator[RagdollScene]:
    from worldloom.kinds.ragdoll.motion.library import build_library
    from worldloom.kinds.ragdoll.simulation.mannequin import Mannequin, frame_qpos

    mannequin, frames, distance = Mannequin(body), build_library([clip] if clip else [], body).frames[bool(clip) :], 0.0
    for step in count(first_step):
        frame = frames[step % len(frames)]
        distance += frame[tables.FORWARD_SPEED] / CONTROL_HZ
        yield replace(mannequin.scene(frame_qpos(frame, (distance, 0, 0))), caption=clip.name if clip else "")


class ActionPreview:
    """A preview in which the body hangs in a harness, and one action sweeps from -1 to 1 and back, or is held."""

    def __init__(self) -> None:
        self.held_value: float | None = None
        self.value = 0.0
        self._harness: Harness | None = None

    def scenes(self, body: BodyFile, control: ControlFile, name: str, first_step: int = 0) -> Iterator[RagdollScene]:
        """Yield the scenes for `name`, which is one action or a pair."""
        from worldloom.kinds.ragdoll.simulation.harness import Harness

        drives = action_scales(body, control)
        earlier, harness = self._harness, Harness(body, drives)
        self._harness = harness
        if earlier:
            harness.copy_motion(earlier)
        chosen = np.array([name in (action, without_side(action)) for action in drives])
        watched = list(drives)[np.flatnonzero(chosen)[-1]]
        for step in count(first_step):
            swing = min(max(1.3 * math.sin(math.tau * step / _SWEEP_STEPS), -1), 1)
            self.value = swing if self.held_value is None else self.held_value
            scene, drive = harness.step(self.value * chosen), drives[watched]
            target = min(max(self.value * drive.magnitude, drive.low), drive.high)
            if watched in JOINTS:
                reached = harness.angles[JOINTS.index(watched)] - getattr(body.joints, without_side(watched)).rest
                yield replace(scene, caption=f"Asked {target:+z.0f}°, reached {reached:+z.0f}°")
            else:
                yield replace(scene, caption=f"{target * drive.strength:+z.2f} N·s a step")
