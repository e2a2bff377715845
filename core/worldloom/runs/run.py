"""Read a run folder, whether or not it is still being written."""

import itertools
import re
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

from worldloom.errors import WorldloomError
from worldloom.runs.checkpoints import Checkpoint, CheckpointChoice, best_of, list_checkpoints
from worldloom.runs.manifest import Manifest
from worldloom.runs.metrics import Curves, read_curves
from worldloom.runs.records import explained
from worldloom.universe import Universe, load, read_pack
from worldloom.universe.source import RUN_MANIFEST

CHECKPOINTS = "checkpoints"
METRICS = "metrics.sqlite"

_LONGEST_STEM = 60


@dataclass(frozen=True)
class Run:
    """A run folder. It holds no file open, so any thread may use it, and it can stand wherever a path can."""

    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        folder = Path(path).expanduser().resolve()
        with explained(f"open {folder}"):
            if not (folder / RUN_MANIFEST).is_file():
                problem = f"{folder} is not a run" if folder.exists() else f"there is no run at {folder}"
                raise WorldloomError(f"{problem}. `worldloom train PACK --out RUN` makes one.")
        return cls(folder, Manifest.read(folder / RUN_MANIFEST))

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def algorithm(self) -> str:
        return self.manifest.algorithm

    @property
    def seed(self) -> int:
        return self.manifest.seed

    def universe(self) -> Universe:
        """The pack that the run last trained on, under the name it had then."""
        return load(replace(read_pack(self.path), name=self.manifest.pack))

    def read_metrics(self, after: int = 0) -> tuple[Curves, int]:
        """The points logged since the cursor `after`, and the cursor to pass next time."""
        return read_curves(self.path / METRICS, after)

    def checkpoints(self) -> list[Checkpoint]:
        """Oldest first."""
        return list_checkpoints(self.path / CHECKPOINTS)

    def checkpoint(self, choice: CheckpointChoice = "newest") -> Checkpoint:
        kept = self.checkpoints()
        if not kept:
            raise WorldloomError(f"the run {self.path} has no checkpoint")
        if choice == "newest":
            return kept[-1]
        if choice == "best":
            return best_of(kept)
        for checkpoint in kept:
            if checkpoint.steps == choice:
                return checkpoint
        steps = ", ".join(str(checkpoint.steps) for checkpoint in kept)
        raise WorldloomError(
            f"{self.name} has no checkpoint {choice}. Choose best, newest or one of the steps {steps}."
        )


def fresh_run_path(parent: str | PathLike[str], universe: Universe) -> Path:
    """The first of `parent/<name>-1`, `-2` and so on that is free."""
    name = universe.training.run_metadata.output_subdir or universe.name
    stem = re.sub(r"[^\w-]+", "_", name).strip("_-")[:_LONGEST_STEM] or "run"
    with explained(f"look in {parent}"):
        return next(path for number in itertools.count(1) if not (path := Path(parent, f"{stem}-{number}")).exists())
