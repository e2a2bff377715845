"""Convert a policy's actions to MuJoCo's controls."""

from collections.abc import Mapping

import numpy as np

from worldloom.universe.ragdoll.drives import Gearing, sets_targets
from worldloom.universe.ragdoll.skeleton import JOINTS
from worldloom.universe.schema.body import BodyFile
from worldloom.universe.town.rules import Table
from worldloom.worlds.ragdoll.model import rest_angles


class Motors:
    """Scales actions into controls: the joints' target angles, then any bone impulses as fractions of full strength."""

    def __init__(self, body: BodyFile, gearings: Mapping[str, Gearing]) -> None:
        self._rest = rest_angles(body)
        gears = np.array([(gear.reach, gear.low, gear.high) for gear in gearings.values()]).T
        self._are_targets = sets_targets(gearings)
        self._reach, self._low, self._high = np.radians(gears) if self._are_targets else gears

    def drive(self, actions: Table, controls: Table) -> None:
        """Fill in the controls of one body, or of a batch."""
        asked = (self._reach * actions).clip(self._low, self._high)
        controls[..., : len(JOINTS)] = self._rest + asked if self._are_targets else self._rest
        if not self._are_targets:
            controls[..., len(JOINTS) :] = asked
