"""Read a run folder, whether or not it is still being written."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

from worldloom.errors import WorldloomError
from worldloom.files import wrap_io_errors
from worldloom.learners import learner_names
from worldloom.ownership import CHECKPOINTS, METRICS, PACK_ORIGINAL, RUN_MANIFEST, pack_versions, refuse_links_in_run
from worldloom.runs.checkpoints import Checkpoint, CheckpointChoice, CheckpointPart, list_checkpoints, rank_by_score
from worldloom.runs.manifest import Manifest
from worldloom.runs.metrics.log import Curves, Mark, read_curves, read_marks
from worldloom.runs.recordings import RecordedEpisode, find_recording, list_recordings
from worldloom.runs.storage.lock import is_locked
from worldloom.runs.storage.versioned_json import NewerFormat
from worldloom.runs.stored_packs import pack_folder
from worldloom.runs.teacher_inputs import with_teacher_inputs
from worldloom.universe import PackError, PackSource, Universe, check, load, read_pack
from worldloom.universe.source.pack_source import read_unmigrated

_MAX_STEM_LENGTH = 60


@dataclass(frozen=True)
class Run:
    """A run folder. It holds no file open, so any thread may use it, and it can stand wherever a path can."""

    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        folder = Path(path).expanduser().resolve()
        with wrap_io_errors(f"open {folder}"):
            if os.path.lexists(folder / RUN_MANIFEST):
                refuse_links_in_run(folder)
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
        """Return the numbers of the pack's versions, oldest first. The first is 1, and each edit adds one."""
        return pack_versions(self.path)

    def universe(self, version: int | None = None) -> Universe:
        """Compile a version of the run's pack, by default the last, under the name it had then."""
        try:
            return load(self.source(version))
        except PackError:
            self.require_learner()
            raise

    def require_learner(self) -> None:
        """Raise WorldloomError, with what to install, if the run's learner is a plug-in's that is missing."""
        if self.algorithm not in learner_names():
            package = self.manifest.learner_package or "the package that provides it"
            raise WorldloomError(
                f'{self.name} was trained by the learner "{self.algorithm}", which is not installed\n'
                f"hint: install {package}"
            )

    def source(self, version: int | None = None) -> PackSource:
        """Return the text of a pack version. Raises WorldloomError if it is missing, or not as the run stored it."""
        if version is None:
            version = self._last_version()
        if not (folder := pack_folder(self.path, version)).is_dir():
            raise WorldloomError(f"the run {self.path} has no version {version} of its pack: {folder} is missing")
        source = read_pack(folder)
        if version == 1 and not (folder / PACK_ORIGINAL).exists() and self._differs_from_its_hash(folder):
            raise WorldloomError(f"{folder} has been changed since the run stored it. Put it back as it was.")
        return replace(source, name=self.manifest.pack)

    def with_added_inputs(self, universe: Universe) -> Universe:
        """Return the user's universe with the inputs that the run adds to its own copies, so that the two compare."""
        return with_teacher_inputs(universe) if self.manifest.added_offsets else universe

    def read_metrics(self, after: int = 0) -> tuple[Curves, int]:
        """Return the points logged since the cursor `after`, and the cursor to pass next time."""
        return read_curves(self.path / METRICS, after, self.manifest.format)

    def read_marks(self) -> list[Mark]:
        """Return the marks of edits, changes of stage and changes of phase, oldest first."""
        return read_marks(self.path / METRICS)

    def recordings(self) -> list[RecordedEpisode]:
        """Return the recordings by number: the trainer's, oldest first, and then those saved by hand."""
        return list_recordings(self.path)

    def recording(self, number: int) -> RecordedEpisode:
        return find_recording(self.path, number)

    def checkpoints(self) -> list[Checkpoint]:
        """Return the checkpoints, oldest first, damaged ones included."""
        return list_checkpoints(self.path / CHECKPOINTS)

    def newest_intact(self, part: CheckpointPart) -> tuple[Checkpoint, list[str]]:
        """Return the newest checkpoint whose policy and `part` are intact, and a notice for each newer one."""
        return self._first_intact(reversed(self.checkpoints()), part)

    def checkpoint(self, choice: CheckpointChoice = "newest") -> Checkpoint:
        """Return the newest or the best checkpoint whose policy is intact, or the one at a given step.

        The best has the highest score under the pack version and stage of the newest that has a score.
        """
        kept = self.checkpoints()
        if choice == "newest" or not kept:
            return self.newest_intact("policy")[0]
        if choice == "best":
            return self._first_intact(dict.fromkeys(itertools.chain(*rank_by_score(kept), reversed(kept))), "policy")[0]
        for checkpoint in kept:
            if checkpoint.steps == choice:
                return checkpoint
        steps = ", ".join(str(checkpoint.steps) for checkpoint in kept)
        raise WorldloomError(
            f"{self.name} has no checkpoint {choice}. Choose best, newest or one of the steps {steps}."
        )

    def _differs_from_its_hash(self, folder: Path) -> bool:
        """Whether a pack differs from the manifest's hash, which is of its text before any migration.

        That text may no longer compile, and then it cannot be checked.
        """
        as_written = check(read_unmigrated(folder)).universe
        return as_written is not None and as_written.hash != self.manifest.pack_hash

    def _last_version(self) -> int:
        """Return the pack's last version, which the newest checkpoint names even if its folder is lost."""
        known = [1]
        with suppress(WorldloomError):
            known += [newest.summary.next_version_and_stage[0] for newest in self.checkpoints()[-1:]]
        return max(known + self.pack_versions())

    def _first_intact(self, candidates: Iterable[Checkpoint], part: CheckpointPart) -> tuple[Checkpoint, list[str]]:
        skipped: list[str] = []
        for checkpoint in candidates:
            try:
                checkpoint.load("policy")
                if part == "training":
                    checkpoint.load(part)
                return checkpoint, skipped
            except NewerFormat:
                raise
            except WorldloomError as error:
                skipped.append(f"The checkpoint at step {checkpoint.steps:,} was passed over: {error}.")
        if skipped:
            raise WorldloomError(f"the run {self.path} has no usable checkpoint. {skipped[0]}")
        raise WorldloomError(
            f"the run {self.path} has no checkpoint. If it was cut short as it began, train into the same folder again."
        )


def next_run_path(parent: str | PathLike[str], named_after: Universe | str) -> Path:
    """Return the first of `parent/<name>-1`, `-2` and so on that is free."""
    name = (
        named_after
        if isinstance(named_after, str)
        else named_after.training.run_metadata.output_subdir or named_after.name
    )
    stem = re.sub(r"[^\w-]+", "_", name).strip("_-")[:_MAX_STEM_LENGTH] or "run"
    with wrap_io_errors(f"look in {parent}"):
        paths = (Path(parent, f"{stem}-{number}") for number in itertools.count(1))
        return next(path for path in paths if not os.path.lexists(path))


@contextmanager
def reserved_run_path(parent: str | PathLike[str], named_after: Universe | str) -> Iterator[Path]:
    """Make the folder that `next_run_path` names, so that no other process gets it. It is removed if left empty."""
    with wrap_io_errors(f"make a folder in {parent}"):
        Path(parent).mkdir(parents=True, exist_ok=True)
        while True:
            with suppress(FileExistsError):
                (folder := next_run_path(parent, named_after)).mkdir()
                break
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()
