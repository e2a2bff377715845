"""The constants that the compiler and the kernel of a ragdoll share.

It imports neither, so that an edit to a schema or to the compiler recompiles no kernel.
"""

from enum import IntEnum, auto

from worldloom.kinds.ragdoll.skeleton import CONTROL_HZ

WARM_UP_SECONDS = 1.0
"""Seconds at the beginning of a move that are not measured."""
GROUND_AHEAD = (-0.3, 0.0, 0.3, 0.6, 1.0)
GROUND_SIDE_OFFSET = 0.2
"""Where the ground's height is read, in metres from the pelvis: at each distance ahead, to the left and the right."""
SECTORS, SECTOR_DEGREES, SENSOR_RANGE = 9, 24, 3.0
"""Obstacles are sensed in a fan of sectors, from left to right, as far as SENSOR_RANGE metres."""


class RagdollEnding(IntEnum):
    """An index into a ragdoll's endings. A member's name, in lower case, is the ending's stored label."""

    PASSED = 0
    FELL = auto()
    HIT_AN_OBSTACLE = auto()
    RAN_OUT_OF_TIME = auto()
    WENT_TOO_SLOWLY = auto()
    WENT_TOO_FAST = auto()
    SHUFFLED = auto()
    HOPPED = auto()
    DID_NOT_RUN = auto()
    DID_NOT_TURN = auto()
    DID_NOT_CROUCH = auto()
    DID_NOT_JUMP = auto()
    BLEW_UP = auto()


def seconds_to_steps(seconds: float) -> int:
    return round(seconds * CONTROL_HZ)
