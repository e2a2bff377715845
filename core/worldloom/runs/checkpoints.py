"""Checkpoints: a trainer's state at one step.

A checkpoint is a folder named after its step. It holds two parts: `policy` is enough to act, and `training` is the
rest of what an exact resume needs. Whenever the process dies, each folder under a step's name is whole.
"""

import json
import shutil
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from worldloom.errors import WorldloomError
from worldloom.runs.records import Record, explained, sync
from worldloom.runs.trees import Tree, read_tree, write_tree

Part = Literal["policy", "training"]
CheckpointChoice = Literal["newest", "best"] | int
"""A number is the step at which the checkpoint was saved."""

MOST_KEPT = 12
MOST_RESUMABLE = 2
"""Older checkpoints lose their `training` part, which can hold a whole replay buffer."""

_MOST_CHAMPIONS = 5
_RECORD = "checkpoint.json"
_REPLACED = ".replaced"
"""The suffix of a checkpoint while another of the same step takes its place. It counts until that one is there."""


@dataclass(frozen=True, kw_only=True)
class Standing:
    """How a run stood at a checkpoint."""

    score: float | None = None
    """The mean return of recent episodes; None before the first has ended."""
    survival: float | None = None
    """Their mean length."""
    seconds: float = 0.0
    episodes: int = 0
    pack_version: int = 1
    stage: int = 1


class _Contents(Record):
    standing: dict[str, Any]
    crc32: int


@dataclass(frozen=True)
class Checkpoint:
    path: Path

    @property
    def steps(self) -> int:
        return int(self.path.stem)

    @property
    def standing(self) -> Standing:
        """Raises WorldloomError if its record is damaged."""
        contents = _Contents.read(self.path / _RECORD)
        if contents.crc32 != _checksum(contents.standing):
            raise WorldloomError(f"{self.path / _RECORD} is damaged")
        return Standing(**contents.standing)

    @property
    def can_resume(self) -> bool:
        """Whether it still has its `training` part."""
        return self.file("training").is_file()

    def file(self, part: Part) -> Path:
        return self.path / f"{part}.safetensors"

    def load(self, part: Part) -> Tree:
        """Read one part, without touching the other. Any damage to it, or to the record, raises WorldloomError."""
        _ = self.standing
        return read_tree(self.file(part))


def list_checkpoints(folder: Path) -> list[Checkpoint]:
    """Oldest first."""
    paths = sorted(folder.glob("*"), key=lambda path: path.suffix != _REPLACED)
    by_step = {int(path.stem): path for path in paths if path.stem.isdecimal() and path.suffix in ("", _REPLACED)}
    return [Checkpoint(path) for _, path in sorted(by_step.items())]


def rankings(checkpoints: list[Checkpoint]) -> list[list[Checkpoint]]:
    """Those with a score, best first, in one list for each pack version and stage, as only such scores compare.

    The list that holds the newest comes first, and of equal scores the newer wins.
    """
    groups: dict[tuple[int, int], dict[Checkpoint, float]] = {}
    for checkpoint in reversed(checkpoints):
        with suppress(WorldloomError):
            standing = checkpoint.standing
            if standing.score is not None:
                groups.setdefault((standing.pack_version, standing.stage), {})[checkpoint] = standing.score
    return [sorted(scores, key=scores.__getitem__, reverse=True) for scores in groups.values()]


def write_checkpoint(folder: Path, steps: int, standing: Standing, parts: dict[Part, Tree]) -> None:
    """Store a checkpoint whole or not at all, then thin out the older ones."""
    draft, final = Checkpoint(folder / "partial"), folder / str(steps)
    with explained(f"save a checkpoint in {folder}"):
        draft.path.mkdir(parents=True, exist_ok=True)
        try:
            for part, tree in parts.items():
                write_tree(draft.file(part), tree)
                sync(draft.file(part))
            _Contents(standing=asdict(standing), crc32=_checksum(asdict(standing))).write(draft.path / _RECORD)
            if final.exists():
                _discard(final.with_suffix(_REPLACED))
                final.rename(final.with_suffix(_REPLACED))
            draft.path.rename(final)
        finally:
            shutil.rmtree(draft.path, ignore_errors=True)
        with suppress(PermissionError):  # On Windows a reader's open file stays; the next save tries again.
            tidy(folder)
            _thin(list_checkpoints(folder))


def tidy(folder: Path) -> None:
    """Finish or undo whatever a save left half done."""
    for name in ("partial", "discarded"):
        shutil.rmtree(folder / name, ignore_errors=True)
    for replaced in folder.glob(f"*{_REPLACED}"):
        if replaced.with_suffix("").exists():
            _discard(replaced)
        else:
            replaced.rename(replaced.with_suffix(""))


def set_aside(checkpoint: Checkpoint) -> None:
    """Take a checkpoint out of its run's history, but keep its files."""
    aside = checkpoint.path.with_suffix(".set-aside")
    _discard(aside)
    checkpoint.path.rename(aside)


def _checksum(standing: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(standing, sort_keys=True).encode())


def _thin(checkpoints: list[Checkpoint]) -> None:
    """Keep the first, the newest few and the best of the latest stages, with the others spread evenly by age."""
    for old in checkpoints[:-MOST_RESUMABLE]:
        old.file("training").unlink(missing_ok=True)
    while len(checkpoints) > MOST_KEPT:
        champions = [ranking[0] for ranking in rankings(checkpoints)[:_MOST_CHAMPIONS]]
        spare = [index for index in range(1, len(checkpoints) - MOST_RESUMABLE) if checkpoints[index] not in champions]
        crowded = min(spare, key=lambda index: _age(checkpoints[index + 1]) - _age(checkpoints[index - 1]))
        _discard(checkpoints.pop(crowded).path)


def _age(checkpoint: Checkpoint) -> float:
    """Grows ever more slowly with the steps, as learning does, so that a long run keeps some of its youth."""
    return (checkpoint.steps + 10_000) ** 0.25


def _discard(checkpoint: Path) -> None:
    """Rename before deleting, so that a crash never leaves half a checkpoint under a step's name."""
    if checkpoint.exists():
        discarded = checkpoint.with_name("discarded")
        shutil.rmtree(discarded, ignore_errors=True)
        shutil.rmtree(checkpoint.rename(discarded))
