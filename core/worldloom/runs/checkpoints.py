"""Checkpoints: a trainer's state at one step, as safetensors and JSON.

A checkpoint is a folder named after its step. It holds two parts, each a tree of dicts whose leaves are arrays or
JSON values: `policy` is enough to act, and `training` is the rest of what an exact resume needs.
"""

import math
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from worldloom.errors import WorldloomError
from worldloom.runs.records import Record, explained, sync

Tree = dict[str, Any]
Part = Literal["policy", "training"]
CheckpointChoice = Literal["newest", "best"] | int
"""A number is the step at which the checkpoint was saved."""

MOST_KEPT = 12
MOST_RESUMABLE = 2
"""Older checkpoints lose their `training` part, which can hold a whole replay buffer."""

_RECORD = "checkpoint.json"


class _Contents(Record):
    score: float | None
    parts: dict[Part, Tree]
    """Each part's tree, less its arrays."""


@dataclass(frozen=True)
class Checkpoint:
    path: Path

    @property
    def steps(self) -> int:
        return int(self.path.name)

    @property
    def score(self) -> float:
        """The mean return of the training episodes just before it. Lowest of all if there is none to read."""
        with suppress(WorldloomError):
            if (score := _Contents.read(self.path / _RECORD).score) is not None:
                return score
        return -math.inf

    def load(self, part: Part) -> Tree:
        """Read one part, without touching the other's arrays."""
        contents = _Contents.read(self.path / _RECORD)
        with explained(f"read {_arrays_file(self.path, part)}", SafetensorError, KeyError):
            tree = contents.parts[part]
            for name, array in load_file(_arrays_file(self.path, part)).items():
                *branches, leaf = name.split("/")
                reduce(getitem, branches, tree)[leaf] = array
        return tree


def list_checkpoints(folder: Path) -> list[Checkpoint]:
    """Oldest first."""
    found = [Checkpoint(path) for path in folder.glob("*") if path.name.isdecimal()]
    return sorted(found, key=lambda checkpoint: checkpoint.steps)


def best_of(checkpoints: list[Checkpoint]) -> Checkpoint:
    """The one with the highest score; of equals, the newest."""
    return max(reversed(checkpoints), key=lambda checkpoint: checkpoint.score)


def write_checkpoint(folder: Path, steps: int, score: float | None, parts: dict[Part, Tree]) -> None:
    """Store a checkpoint whole or not at all, then thin out the older ones."""
    draft, final = folder / "partial", folder / str(steps)
    with explained(f"save a checkpoint in {folder}", SafetensorError):
        draft.mkdir(parents=True, exist_ok=True)
        try:
            plain = {part: _write_arrays(tree, _arrays_file(draft, part)) for part, tree in parts.items()}
            _Contents(score=score, parts=plain).write(draft / _RECORD)
            _discard(final)
            draft.rename(final)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    with suppress(PermissionError):  # On Windows a reader's open file cannot be removed; the next save tries again.
        _thin(list_checkpoints(folder))


def _arrays_file(checkpoint: Path, part: Part) -> Path:
    return checkpoint / f"{part}.safetensors"


def _write_arrays(tree: Tree, file: Path) -> Tree:
    """Store a tree's arrays under their paths, such as `learner/replay/rewards`, and return the rest of it."""
    arrays: dict[str, NDArray[Any]] = {}

    def strip(branch: Tree, prefix: str) -> Tree:
        rest = {}
        for key, value in branch.items():
            if isinstance(value, np.ndarray):
                arrays[prefix + key] = np.asarray(value, order="C")
            else:
                rest[key] = strip(value, f"{prefix}{key}/") if isinstance(value, dict) else value
        return rest

    plain = strip(tree, "")
    save_file(arrays, file)
    sync(file)
    return plain


def _thin(checkpoints: list[Checkpoint]) -> None:
    """Keep the first, the best and the newest few, with the others spread evenly between them."""
    for old in checkpoints[:-MOST_RESUMABLE]:
        _arrays_file(old.path, "training").unlink(missing_ok=True)
    while len(checkpoints) > MOST_KEPT:
        best = best_of(checkpoints)
        spare = [index for index in range(1, len(checkpoints) - MOST_RESUMABLE) if checkpoints[index] != best]
        crowded = min(spare, key=lambda index: checkpoints[index + 1].steps - checkpoints[index - 1].steps)
        _discard(checkpoints.pop(crowded).path)


def _discard(checkpoint: Path) -> None:
    """Rename before deleting, so that a crash never leaves half a checkpoint under a step's name."""
    if checkpoint.exists():
        discarded = checkpoint.with_name("discarded")
        shutil.rmtree(discarded, ignore_errors=True)
        shutil.rmtree(checkpoint.rename(discarded))
