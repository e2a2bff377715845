"""Add clips to a ragdoll's teacher: procedural ones, and motion capture."""

from collections.abc import Sequence
from os.path import isdir
from pathlib import Path
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.kinds.ragdoll.kind import RAGDOLL
from worldloom.kinds.ragdoll.motion.bvh import read_bvh
from worldloom.kinds.ragdoll.motion.retargeting import retarget
from worldloom.kinds.ragdoll.schema.motion import ClipMove, MotionClip
from worldloom.kinds.ragdoll.skeleton import CONTROL_HZ
from worldloom.universe.diagnostics import join_names
from worldloom_studio.models.formatting import join_dotted
from worldloom_studio.models.workspace.document import Document

CLIPS = ("motion", "clips")
PROCEDURAL_CLIPS: dict[str, dict[str, Any]] = {
    "A stride": {"name": "Stride", "move": "walk", "stride": {"speed": 1.0}},
    "A leap": {"name": "Leap", "move": "jump", "leap": {"height": 0.15}},
    "A still pose": {"name": "Pose", "move": "crouch", "sink": 0.2},
}

_MIN_SPEEDS: dict[ClipMove, float] = {"run": 1.9, "walk": 0.3}
"""The least mean speed, in metres a second, at which a capture counts as each move."""


def add_clip(document: Document, clip: dict[str, Any]) -> None:
    document.insert(CLIPS, clip)
    document.select((*CLIPS, len(document.draft.pack.motion.clips) - 1))


def bvh_files(path: Path) -> list[Path]:
    """Return the file itself, or the BVH files in a folder."""
    if not isdir(path):  # noqa: PTH112 (Path.is_dir raises where a folder may not be read)
        return [path]
    if not (found := sorted(file for file in path.glob("[!.]*") if file.suffix.lower() == ".bvh")):
        raise WorldloomError(f"{path} holds no BVH file")
    return found


def import_clip(document: Document, path: Path, move: ClipMove | None = None) -> MotionClip:
    """Add a BVH file as a clip, retargeted to the body. By default the move is inferred from its speed."""
    if document.source.kind is not RAGDOLL:
        raise WorldloomError(f"only a ragdoll has clips, and {document.source.name} is {document.source.kind.noun}")
    if broken := next(iter(document.draft.errors.values()), None):
        raise broken
    try:
        frames = retarget(read_bvh(path), document.draft.pack.body)
    except WorldloomError as error:
        raise WorldloomError(f"{path.name} cannot be imported: {error}.") from None
    as_read = MotionClip(name="new", move="stand", frames=frames).frames
    if duplicate := next((clip for clip in document.draft.pack.motion.clips if clip.frames == as_read), None):
        raise WorldloomError(f"{path.name} is in the pack already, as the clip {duplicate.name}.")
    speed = _mean_speed(frames)
    move = move or next((move for move, min_speed in _MIN_SPEEDS.items() if speed >= min_speed), "stand")
    name = path.stem.encode(errors="replace").decode()[:60].strip() or "Capture"
    add_clip(document, {"name": name, "move": move, "frames": frames})
    return document.draft.pack.motion.clips[-1]


def competing_clips(document: Document, added: Sequence[MotionClip]) -> list[int]:
    """Return the indices of the procedural clips for the same moves as `added`. The teacher tends to prefer those."""
    moves = {clip.move for clip in added}
    return [
        index for index, clip in enumerate(document.draft.pack.motion.clips) if clip.move in moves and not clip.frames
    ]


def remove_competing_clips(document: Document, added: Sequence[MotionClip]) -> None:
    for index in reversed(competing_clips(document, added)):
        document.remove((*CLIPS, index))


def import_warnings(document: Document, added: Sequence[MotionClip], *, is_guessed: bool) -> list[str]:
    """Return sentences on why imported clips may not do what was meant."""
    found = []
    if is_guessed and (still := [clip.name for clip in added if clip.move == "stand"]):
        found.append(
            f"With no travel forwards, {join_names(still)} serves `stand`; if it walks in place, change its move."
        )
    if names := [document.draft.pack.motion.clips[index].name for index in competing_clips(document, added)]:
        found.append(
            f"The teacher plays whichever clip is nearest, so remove {join_names(names)} for the capture to count."
        )
    return found


def clip_summary(clip: MotionClip) -> str:
    if clip.frames:
        return join_dotted(
            clip.move, f"{len(clip.frames) / CONTROL_HZ:.1f} s recorded", f"{_mean_speed(clip.frames):z.1f} m/s"
        )
    if clip.stride:
        return join_dotted(clip.move, f"stride at {clip.stride.speed:g} m/s")
    return join_dotted(clip.move, f"leap of {clip.leap.height:g} m" if clip.leap else "still pose")


def _mean_speed(frames: list[str]) -> float:
    return sum(float(frame.split(maxsplit=1)[0]) for frame in frames) / len(frames)
