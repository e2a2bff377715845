"""The animated previews of a ragdoll's editors. Each is an endless sequence of scenes, 30 to a second.

MuJoCo is imported when one begins.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from worldloom.universe.ragdoll.drives import gearings
from worldloom.universe.ragdoll.ragdoll import mass_of
from worldloom.universe.ragdoll.skeleton import BONES, JOINTS, RATE, unsided
from worldloom.universe.schema.body import BodyFile, ControlFile
from worldloom.universe.schema.motion import MotionClip
from worldloom.worlds.ragdoll import tables as at
from worldloom.worlds.scene import RagdollStage

if TYPE_CHECKING:
    from worldloom.worlds.ragdoll.harness import Harness

_SWEEP_STEPS = 4 * RATE


def posing(body: BodyFile, joint: str | None, first: int = 0) -> Iterator[RagdollStage]:
    """Yield scenes of the standing body as one joint swings between its limits. Of a pair, the right one moves."""
    from worldloom.worlds.ragdoll.mannequin import Mannequin, posture_of

    mannequin = Mannequin(body)
    standing = mannequin.stage(posture_of(mannequin.rest))
    height = standing.pose.array[BONES.index("head"), 2] @ (0, 0, body.bones.head.length, 1)
    caption = f"{height:.2f} m tall · {mass_of(body):.1f} kg"
    for step in count(first):
        frame = mannequin.rest.copy()
        if joint:
            hinge, swing = getattr(body.joints, joint), math.sin(math.tau * step / _SWEEP_STEPS)
            angle = hinge.rest + abs(swing) * (hinge.limits[swing > 0] - hinge.rest)
            frame[JOINTS.index(joint if joint in JOINTS else f"right_{joint}")] = math.radians(angle)
            caption = f"{angle:z.0f}°, within {hinge.limits[0]:g}° to {hinge.limits[1]:g}°"
        yield replace(mannequin.stage(posture_of(frame)), caption=caption)


def performing(body: BodyFile, clip: MotionClip | None, first: int = 0) -> Iterator[RagdollStage]:
    from worldloom.worlds.ragdoll.library import library_of
    from worldloom.worlds.ragdoll.mannequin import Mannequin, posture_of

    mannequin, frames, covered = Mannequin(body), library_of([clip] if clip else [], body).frames[bool(clip) :], 0.0
    for step in count(first):
        frame = frames[step % len(frames)]
        covered += frame[at.PACE] / RATE
        yield replace(mannequin.stage(posture_of(frame, (covered, 0, 0))), caption=clip.name if clip else "")


class Trial:
    """A preview in which the body hangs in a harness, and one action sweeps from -1 to 1 and back, or is held."""

    def __init__(self) -> None:
        self.held: float | None = None
        self.value = 0.0
        self._harness: Harness | None = None

    def trying(self, body: BodyFile, control: ControlFile, name: str, first: int = 0) -> Iterator[RagdollStage]:
        """Yield the scenes for `name`, which is one action or a pair."""
        from worldloom.worlds.ragdoll.harness import Harness

        drives = gearings(body, control)
        earlier, harness = self._harness, Harness(body, drives)
        self._harness = harness
        if earlier:
            harness.take_over(earlier)
        chosen = np.array([name in (action, unsided(action)) for action in drives])
        watched = list(drives)[np.flatnonzero(chosen)[-1]]
        for step in count(first):
            swing = min(max(1.3 * math.sin(math.tau * step / _SWEEP_STEPS), -1), 1)
            self.value = swing if self.held is None else self.held
            stage, drive = harness.step(self.value * chosen), drives[watched]
            asked = min(max(self.value * drive.reach, drive.low), drive.high)
            if watched in JOINTS:
                reached = harness.angles[JOINTS.index(watched)] - getattr(body.joints, unsided(watched)).rest
                yield replace(stage, caption=f"Asked {asked:+z.0f}°, reached {reached:+z.0f}°")
            else:
                yield replace(stage, caption=f"{asked * drive.strength:+z.2f} N·s a step")
