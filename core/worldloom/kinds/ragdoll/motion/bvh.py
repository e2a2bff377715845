"""Read motion capture from a BVH (Biovision Hierarchy) file, and compute the position of each joint in each frame."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from yaml.reader import ReaderError

from worldloom.errors import WorldloomError
from worldloom.universe.source.encoding import DecodedText

MAX_BYTES = 50_000_000
MAX_JOINTS = 1_000

_MOTION = re.compile(r"^\s*MOTION\s+Frames\s*:\s*(\d{1,12})\s+Frame\s+Time\s*:\s*(\S+)", re.IGNORECASE | re.MULTILINE)
_STATEMENT = re.compile(r"[{}]|[^{}\n]+")
_CHANNELS = {f"{axis}{kind}": ("xyz".index(axis), kind) for axis in "xyz" for kind in ("position", "rotation")}


@dataclass
class BvhJoint:
    """A ROOT, JOINT or End Site of a BVH hierarchy."""

    name: str
    """Empty for an End Site."""
    parent: "BvhJoint | None"
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    channels: dict[int, tuple[int, str]] = field(default_factory=dict)
    """For each of the joint's columns in the motion data: the axis, and "position" or "rotation"."""


@dataclass(frozen=True, eq=False)
class MotionCapture:
    joints: list[BvhJoint]
    motion: NDArray[np.float64]  # [frames, channels]
    frame_seconds: float

    def trajectory(self, joint: BvhJoint) -> NDArray[np.float64]:
        """Return a joint's positions [frames, 3] by forward kinematics, in the file's own axes and units."""
        positions = np.zeros((len(self.motion), 3))
        link: BvhJoint | None = joint
        while link:
            offset = np.tile(link.offset, (len(positions), 1))
            for column, (axis, kind) in reversed(link.channels.items()):
                if kind == "position":
                    offset[:, axis] = self.motion[:, column]
                else:
                    angle, (one, other) = np.radians(self.motion[:, column]), ((axis + 1) % 3, (axis + 2) % 3)
                    rotated = (positions[:, one] + 1j * positions[:, other]) * np.exp(1j * angle)
                    positions[:, one], positions[:, other] = rotated.real, rotated.imag
            positions, link = positions + offset, link.parent
        return positions


def read_bvh(path: Path) -> MotionCapture:
    """Read a BVH file. Raises WorldloomError, with a message that does not name the file."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise WorldloomError(f"it is larger than {MAX_BYTES // 10**6} MB")
        text = DecodedText.decode(content).content.rstrip("\x1a\0")
    except OSError as error:
        raise WorldloomError(str(error.strerror).lower()) from None
    except ReaderError:
        raise WorldloomError("it is not text in UTF-8 or UTF-16") from None
    if not (text.lstrip()[:9].upper() == "HIERARCHY" and (header := _MOTION.search(text))):
        raise WorldloomError("it is not a BVH file, which has a HIERARCHY, and a MOTION with Frames and a Frame Time")
    joints, seconds = _parse_hierarchy(text[: header.start()]), _parse_numbers(header[2], "the Frame Time")[0]
    values, width = _parse_numbers(text[header.end() :], "the MOTION"), sum(len(joint.channels) for joint in joints)
    if not 1e-4 <= seconds <= 1:
        raise WorldloomError(f"its Frame Time is {seconds:g}, and should be the seconds from one frame to the next")
    lines = sum(map(bool, map(str.strip, text[header.end() :].split("\n"))))  # The count in the header is often out.
    if not width or not len(values) or len(values) not in (int(header[1]) * width, lines * width):
        raise WorldloomError(
            f"it announces {int(header[1]):,} frames of {width} channels, but its MOTION has {len(values):,} numbers"
        )
    return MotionCapture(joints, values.reshape(-1, width), float(seconds))


def _parse_hierarchy(text: str) -> list[BvhJoint]:
    joints: list[BvhJoint] = []
    stack: list[BvhJoint] = []
    columns = 0
    for statement in filter(str.strip, _STATEMENT.findall(text)):
        keyword, *words = statement.split()
        match keyword.upper():
            case "ROOT" | "JOINT" | "END" if len(joints) < MAX_JOINTS:
                joints.append(
                    BvhJoint("" if keyword.upper() == "END" else " ".join(words), stack[-1] if stack else None)
                )
            case "ROOT" | "JOINT" | "END":
                raise WorldloomError(f"it has more than {MAX_JOINTS:,} joints")
            case "{" if joints:
                stack.append(joints[-1])
            case "}" if stack:
                stack.pop()
            case "OFFSET" if stack and len(words) == 3:
                stack[-1].offset = tuple(_parse_numbers(" ".join(words), "an OFFSET"))
            case "CHANNELS" if (
                stack and not stack[-1].channels and all(word.lower() in _CHANNELS for word in words[1:])
            ):
                stack[-1].channels = {
                    columns + number: _CHANNELS[word.lower()] for number, word in enumerate(words[1:])
                }
                columns += len(words[1:])
            case "HIERARCHY":
                pass
            case _:
                raise WorldloomError(f'its HIERARCHY has a line that makes no sense there: "{statement.strip()[:60]}"')
    if stack:
        raise WorldloomError(f'in its HIERARCHY, the {{ of "{stack[-1].name}" is never closed')
    return joints


def _parse_numbers(text: str, where: str) -> NDArray[np.float64]:
    """Parse numbers separated by whitespace. A comma is read as a decimal point."""
    try:
        numbers = np.fromstring(text.replace(",", "."), sep=" ") if text.strip() else np.zeros(0)
    except ValueError:
        numbers = np.array([np.nan])
    if not (np.abs(numbers) < 1e9).all():
        raise WorldloomError(f"{where} has something that is not a number")
    return numbers
