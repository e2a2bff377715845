"""Read a run folder, whether or not it is still being written."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

from worldloom.errors import WorldloomError
from worldloom.runs.checkpoints import Checkpoint, CheckpointChoice, Part, list_checkpoints, rankings
from worldloom.runs.lock import is_locked
from worldloom.runs.manifest import Manifest
from worldloom.runs.metrics import Curves, Mark, read_curves, read_marks
from worldloom.runs.offsets import with_offsets
from worldloom.runs.recordings import RecordedEpisode, find_recording, list_recordings
from worldloom.runs.records import NewerFormat, explained
from worldloom.universe import Universe, load, read_pack
from worldloom.universe.source import RUN_MANIFEST, RUN_PACKS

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

    @property
    def is_training(self) -> bool:
        """Whether a writer, in this process or another, holds the run."""
        return is_locked(self.path)

    def pack_versions(self) -> list[int]:
        """Oldest first. The first is 1, and each edit during training adds one."""
        return sorted(int(folder.name) for folder in self.path.glob(f"{RUN_PACKS}/*") if folder.name.isdecimal())

    def universe(self, version: int | None = None) -> Universe:
        """A version of the run's pack, by default the last, under the name it had then."""
        if version is not None and version not in self.pack_versions():
            raise WorldloomError(f"the run {self.path} has no version {version} of its pack")
        folder = self.path if version is None else self.path / RUN_PACKS / str(version)
        return load(replace(read_pack(folder), name=self.manifest.pack))

    def as_trained(self, universe: Universe) -> Universe:
        """The user's pack with what the run adds to its own copies, so that the two can be compared."""
        return with_offsets(universe) if self.manifest.added_offsets else universe

    def read_metrics(self, after: int = 0) -> tuple[Curves, int]:
        """The points logged since the cursor `after`, and the cursor to pass next time."""
        return read_curves(self.path / METRICS, after)

    def read_marks(self) -> list[Mark]:
        """Oldest first."""
        return read_marks(self.path / METRICS)

    def recordings(self) -> list[RecordedEpisode]:
        """By number: the trainer's, oldest first, and then those kept by hand."""
        return list_recordings(self.path)

    def recording(self, number: int) -> RecordedEpisode:
        return find_recording(self.path, number)

    def checkpoints(self) -> list[Checkpoint]:
        """Oldest first, damaged ones included."""
        return list_checkpoints(self.path / CHECKPOINTS)

    def newest_good(self, part: Part) -> tuple[Checkpoint, list[str]]:
        """The newest checkpoint that can act, or resume, and a sentence for each newer one that cannot."""
        return self._first_good(reversed(self.checkpoints()), part)

    def checkpoint(self, choice: CheckpointChoice = "newest") -> Checkpoint:
        """The newest and the best are chosen from those whose policy is intact.

        The best has the highest score under the pack version and stage of the newest that has a score.
        """
        kept = self.checkpoints()
        if choice == "newest" or not kept:
            return self.newest_good("policy")[0]
        if choice == "best":
            return self._first_good(dict.fromkeys(itertools.chain(*rankings(kept), reversed(kept))), "policy")[0]
        for checkpoint in kept:
            if checkpoint.steps == choice:
                return checkpoint
        steps = ", ".join(str(checkpoint.steps) for checkpoint in kept)
        raise WorldloomError(
            f"{self.name} has no checkpoint {choice}. Choose best, newest or one of the steps {steps}."
        )

    def _first_good(self, candidates: Iterable[Checkpoint], part: Part) -> tuple[Checkpoint, list[str]]:
        passed_over: list[str] = []
        for checkpoint in candidates:
            try:
                checkpoint.load("policy")
                if part == "training":
                    checkpoint.load(part)
                return checkpoint, passed_over
            except NewerFormat:
                raise
            except WorldloomError as error:
                passed_over.append(f"The checkpoint at step {checkpoint.steps:,} was passed over: {error}.")
        if passed_over:
            raise WorldloomError(f"the run {self.path} has no usable checkpoint. {passed_over[0]}")
        raise WorldloomError(
            f"the run {self.path} has no checkpoint. If it was cut short as it began, train into the same folder again."
        )


def fresh_run_path(parent: str | PathLike[str], namesake: Universe | str) -> Path:
    """The first of `parent/<name>-1`, `-2` and so on that is free."""
    name = namesake if isinstance(namesake, str) else namesake.training.run_metadata.output_subdir or namesake.name
    stem = re.sub(r"[^\w-]+", "_", name).strip("_-")[:_LONGEST_STEM] or "run"
    with explained(f"look in {parent}"):
        return next(path for number in itertools.count(1) if not (path := Path(parent, f"{stem}-{number}")).exists())
