"""Convert a policy's actions to MuJoCo's controls."""

from collections.abc import Mapping

import numpy as np

from worldloom.jit.tables import Table
from worldloom.kinds.ragdoll.compiler.action_scales import ActionScale, are_joint_targets
from worldloom.kinds.ragdoll.physics.model import rest_angles
from worldloom.kinds.ragdoll.schema.body import BodyFile
from worldloom.kinds.ragdoll.skeleton import JOINTS


class Motors:
    """Scales actions into controls: the joints' target angles, then any bone impulses as fractions of full strength."""

    def __init__(self, body: BodyFile, action_scales: Mapping[str, ActionScale]) -> None:
        self._rest = rest_angles(body)
        scales = np.array([(scale.magnitude, scale.low, scale.high) for scale in action_scales.values()]).T
        self._are_targets = are_joint_targets(action_scales)
        self._magnitude, self._low, self._high = np.radians(scales) if self._are_targets else scales

    def write_controls(self, actions: Table, controls: Table) -> None:
        """Fill in the controls of one body, or of a batch."""
        scaled = (self._magnitude * actions).clip(self._low, self._high)
        controls[..., : len(JOINTS)] = self._rest + scaled if self._are_targets else self._rest
        if not self._are_targets:
            controls[..., len(JOINTS) :] = scaled
