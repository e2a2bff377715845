"""Write, list, rank and prune a run's checkpoints.

A checkpoint is a folder named after its step. It holds two parts: `policy` is enough to act, and `training` is the
rest of what an exact resume needs. Whenever the process dies, each folder under a step's name is whole.
"""

import itertools
import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from worldloom.errors import WorldloomError
from worldloom.files import is_link, move, remove, sync, wrap_io_errors
from worldloom.migrations import migrate
from worldloom.ownership import CHECKPOINT_FILES
from worldloom.runs.storage.state_io import StateTree, read_tree, write_tree
from worldloom.runs.storage.versioned_json import VersionedRecord

CheckpointPart = Literal["policy", "training"]
CheckpointChoice = Literal["newest", "best"] | int
"""A number is the step at which the checkpoint was saved."""

MAX_CHECKPOINTS = 12
"""The most checkpoints that a run keeps, apart from those at which it passed a stage."""
MAX_RESUMABLE = 2
"""The number of newest checkpoints that keep their `training` part, which can hold a whole replay buffer."""

STAGE_HELD, STAGE_RELEASED = "stage held", "stage released"

_MAX_BEST_KEPT = 5
_RECORD_FILE = "checkpoint.json"
_REPLACED_SUFFIX = ".replaced"
"""The suffix of a checkpoint's folder while a newer one of the same step is moved into its place.

If the process dies in between, the folder with this suffix is still listed as that step's checkpoint."""


@dataclass(frozen=True, kw_only=True)
class CheckpointSummary:
    """A run's score, counters, pack version and stage at a checkpoint."""

    score: float | None = None
    """The mean return of the evaluation at this step, or else of recent episodes; None if it is not known."""
    survival: float | None = None
    """The mean length of recent episodes."""
    seconds: float = 0.0
    episodes: int = 0
    pack_version: int = 1
    """The version of the pack in which the last step was taken. The score was earned there."""
    stage: int = 1
    """The curriculum stage in which the last step was taken."""
    next_pack_version: int | None = None
    next_stage: int | None = None
    """The pack version and stage of the next step, if the run was edited or changed stage at this very step."""
    stage_commands: tuple[tuple[int, str], ...] = ()
    """Each time that the user forced, held or released a stage: the step, and a phrase."""

    def to_stored(self) -> dict[str, Any]:
        """Return the summary as checkpoint.json holds it."""
        return {
            "score": self.score,
            "survival": self.survival,
            "seconds": self.seconds,
            "episodes": self.episodes,
            "pack_version": self.pack_version,
            "stage": self.stage,
            "next_pack_version": self.next_pack_version,
            "next_stage": self.next_stage,
            "steering": self.stage_commands,  # The stored key differs from the attribute.
        }

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "CheckpointSummary":
        return CheckpointSummary(
            score=stored["score"],
            survival=stored["survival"],
            seconds=stored["seconds"],
            episodes=stored["episodes"],
            pack_version=stored["pack_version"],
            stage=stored["stage"],
            next_pack_version=stored["next_pack_version"],
            next_stage=stored["next_stage"],
            stage_commands=tuple((step, text) for step, text in stored["steering"]),
        )

    @property
    def next_version_and_stage(self) -> tuple[int, int]:
        """The pack version and the stage of the next step."""
        return self.next_pack_version or self.pack_version, self.next_stage or self.stage

    @property
    def passed_stage(self) -> bool:
        """Whether the run advanced from `stage` to a later one at this checkpoint."""
        return self.next_version_and_stage[1] > self.stage


def stage_forced(stage_name: str) -> str:
    """Return the phrase that `stage_commands` holds for a stage that the user forced."""
    return f'stage "{stage_name}" forced'


class PackAndStage(NamedTuple):
    pack_version: int
    stage: int


class _CheckpointRecord(VersionedRecord):
    """The contents of checkpoint.json, whose keys are these fields' names."""

    standing: dict[str, Any]
    """The `CheckpointSummary`, as `to_stored` gives it."""
    crc32: int


@dataclass(frozen=True)
class Checkpoint:
    """A checkpoint's folder. Nothing is read from it until it is asked for."""

    path: Path

    @property
    def steps(self) -> int:
        return int(self.path.stem)

    @property
    def summary(self) -> CheckpointSummary:
        """The run's summary at this checkpoint. Raises WorldloomError if checkpoint.json is damaged."""
        record = self._read_record()
        with _reporting_damage(self.path / _RECORD_FILE):
            return CheckpointSummary.from_stored(migrate("checkpoint.json", record.standing, record.format))

    @property
    def format(self) -> int:
        """The format that it was saved in. A run that several releases trained holds checkpoints of several."""
        return self._read_record().format

    @property
    def default_pack_and_stage(self) -> PackAndStage:
        """Where its policy plays by default: the run's present pack and stage if it is the newest, or else its own."""
        summary = self.summary
        if any(other.steps > self.steps for other in list_checkpoints(self.path.parent)):
            return PackAndStage(summary.pack_version, summary.stage)
        return PackAndStage(*summary.next_version_and_stage)

    @property
    def can_resume(self) -> bool:
        """Whether it still has its `training` part."""
        return self.file("training").is_file()

    @property
    def has_intact_training_state(self) -> bool:
        """Whether its `training` part is there and undamaged, so that it resumes exactly. This reads the file."""
        try:
            self.load("training")
        except WorldloomError:
            return False
        return True

    def file(self, part: CheckpointPart) -> Path:
        return self.path / f"{part}.safetensors"

    def load(self, part: CheckpointPart) -> StateTree:
        """Read one part, without touching the other. Any damage to it, or to the record, raises WorldloomError."""
        stored_format, tree = self.format, read_tree(self.file(part))
        with _reporting_damage(self.file(part)):
            return migrate(part, tree, stored_format)

    def _read_record(self) -> _CheckpointRecord:
        record = _CheckpointRecord.read(self.path / _RECORD_FILE)
        if record.crc32 != _checksum(record.standing):
            raise WorldloomError(f"{self.path / _RECORD_FILE} is damaged")
        return record


def list_checkpoints(folder: Path) -> list[Checkpoint]:
    """Return the checkpoints in a folder, oldest first."""
    paths = sorted(folder.glob("*"), key=lambda path: path.suffix != _REPLACED_SUFFIX)
    by_step = {
        int(path.stem): path for path in paths if path.stem.isdecimal() and path.suffix in ("", _REPLACED_SUFFIX)
    }
    return [Checkpoint(path) for _, path in sorted(by_step.items())]


def rank_by_score(checkpoints: list[Checkpoint]) -> list[list[Checkpoint]]:
    """Return the checkpoints with a score, best first, in one list for each pack version and stage.

    Only scores within one list are comparable. The list that holds the newest comes first, and of equal scores the
    newer wins.
    """
    groups: dict[tuple[int, int], dict[Checkpoint, float]] = {}
    for checkpoint, summary in reversed(_read_summaries(checkpoints).items()):
        if summary.score is not None:
            groups.setdefault((summary.pack_version, summary.stage), {})[checkpoint] = summary.score
    return [sorted(scores, key=scores.__getitem__, reverse=True) for scores in groups.values()]


def write_checkpoint(
    folder: Path, steps: int, summary: CheckpointSummary, parts: dict[CheckpointPart, StateTree]
) -> None:
    """Write a checkpoint atomically, then prune the older ones."""
    draft, final = Checkpoint(folder / "partial"), folder / str(steps)
    with wrap_io_errors(f"save a checkpoint in {folder}"):
        folder.mkdir(exist_ok=True)
        remove(draft.path)
        draft.path.mkdir()
        try:
            for part, tree in parts.items():
                write_tree(draft.file(part), tree)
                sync(draft.file(part))
            _CheckpointRecord(standing=summary.to_stored(), crc32=_checksum(summary.to_stored())).write(
                draft.path / _RECORD_FILE
            )
            if final.exists():
                delete_checkpoint(final.with_suffix(_REPLACED_SUFFIX))
                move(final, final.with_suffix(_REPLACED_SUFFIX))
            move(draft.path, final)
        finally:
            shutil.rmtree(draft.path, ignore_errors=True)
        with suppress(PermissionError):  # On Windows a reader's open file stays; the next save tries again.
            recover_interrupted_save(folder)
            _prune(list_checkpoints(folder))


def recover_interrupted_save(folder: Path) -> None:
    """Finish or undo whatever a save left half done."""
    for name in ("partial", "discarded"):
        with suppress(OSError):
            remove(folder / name)
    for replaced in (path for path in folder.glob(f"*{_REPLACED_SUFFIX}") if path.stem.isdecimal()):
        if replaced.with_suffix("").exists():
            delete_checkpoint(replaced)
        else:
            move(replaced, replaced.with_suffix(""))


def set_aside(checkpoint: Checkpoint) -> None:
    """Take a checkpoint out of its run's history, but keep its files."""
    aside = checkpoint.path.with_suffix(".set-aside")
    delete_checkpoint(aside)
    move(checkpoint.path, aside)


def delete_checkpoint(path: Path) -> None:
    """Delete a checkpoint's files. Any that the user put beside them stay, in a folder such as `512.kept`.

    The folder is renamed first, so that a crash never leaves half a checkpoint under a step's name.
    """
    if is_link(path):
        path.unlink()
    elif path.exists():
        if all(file.name in CHECKPOINT_FILES for file in path.iterdir()):
            remove(discarded := path.with_name("discarded"))
            remove(path.rename(discarded))
        else:
            names = (path.with_suffix(f".kept{number or ''}") for number in itertools.count())
            kept = path.rename(next(name for name in names if not os.path.lexists(name)))
            for name in CHECKPOINT_FILES:
                remove(kept / name)


@contextmanager
def _reporting_damage(file: Path) -> Iterator[None]:
    """Report an entry that is missing, or of another type, as damage to the file."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise WorldloomError(f"{file} is damaged") from error


def _checksum(summary: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(summary, sort_keys=True).encode())


def _read_summaries(checkpoints: list[Checkpoint]) -> dict[Checkpoint, CheckpointSummary]:
    """Return the summary of each checkpoint whose record is intact."""
    summaries = {}
    for checkpoint in checkpoints:
        with suppress(WorldloomError):
            summaries[checkpoint] = checkpoint.summary
    return summaries


def _prune(checkpoints: list[Checkpoint]) -> None:
    """Delete surplus checkpoints, so that those which remain are spread evenly by `_warped_step`.

    The first, the newest few, the last to pass each stage and the best ones always stay.
    """
    for old in checkpoints[:-MAX_RESUMABLE]:
        old.file("training").unlink(missing_ok=True)
    if len(checkpoints) <= MAX_CHECKPOINTS:
        return
    summaries = _read_summaries(checkpoints)
    stage_passes = {summary.stage: checkpoint for checkpoint, summary in summaries.items() if summary.passed_stage}
    bests = [ranking[0] for ranking in rank_by_score(checkpoints)]
    # However many edits follow it, the highest score of the furthest stage stays.
    overall_best = sorted(bests, key=lambda best: (summaries[best].stage, summaries[best].score))[-1:]
    kept = {*stage_passes.values(), *bests[:_MAX_BEST_KEPT], *overall_best}
    while len(checkpoints) > MAX_CHECKPOINTS + len(stage_passes):
        removable = [index for index in range(1, len(checkpoints) - MAX_RESUMABLE) if checkpoints[index] not in kept]
        crowded = min(
            removable, key=lambda index: _warped_step(checkpoints[index + 1]) - _warped_step(checkpoints[index - 1])
        )
        delete_checkpoint(checkpoints.pop(crowded).path)


def _warped_step(checkpoint: Checkpoint) -> float:
    """Return the step on a scale that flattens as learning does, so that a long run keeps some early checkpoints."""
    return (checkpoint.steps + 10_000) ** 0.25
