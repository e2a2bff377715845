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
from worldloom.files import is_link, move, remove, sync
from worldloom.migrations import migrate
from worldloom.ownership import CHECKPOINT_FILES
from worldloom.runs.records import Record, explained
from worldloom.runs.trees import Tree, read_tree, write_tree

Part = Literal["policy", "training"]
CheckpointChoice = Literal["newest", "best"] | int
"""A number is the step at which the checkpoint was saved."""

MOST_KEPT = 12
"""The most checkpoints that a run keeps, apart from those at which it passed a stage."""
MOST_RESUMABLE = 2
"""The number of newest checkpoints that keep their `training` part, which can hold a whole replay buffer."""

HELD, RELEASED = "stage held", "stage released"

_MOST_CHAMPIONS = 5
_RECORD = "checkpoint.json"
_REPLACED = ".replaced"
"""The suffix of a checkpoint while another of the same step takes its place. It counts until that one is there."""


@dataclass(frozen=True, kw_only=True)
class Standing:
    """A run's score, counters, pack version and stage at a checkpoint."""

    score: float | None = None
    """The mean return of the evaluation at this step, or else of recent episodes; None if it is not known."""
    survival: float | None = None
    """The mean length of recent episodes."""
    seconds: float = 0.0
    episodes: int = 0
    pack_version: int = 1
    stage: int = 1
    """The version of the pack and the stage in which the last step was taken, and so the score was earned."""
    next_pack_version: int | None = None
    next_stage: int | None = None
    """The pack version and stage of the next step, if the run was edited or changed stage at this very step."""
    steering: tuple[tuple[int, str], ...] = ()
    """Each time that the user forced, held or released a stage: the step, and a phrase."""

    def stored(self) -> dict[str, Any]:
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
            "steering": self.steering,
        }

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Standing":
        return Standing(
            score=stored["score"],
            survival=stored["survival"],
            seconds=stored["seconds"],
            episodes=stored["episodes"],
            pack_version=stored["pack_version"],
            stage=stored["stage"],
            next_pack_version=stored["next_pack_version"],
            next_stage=stored["next_stage"],
            steering=tuple((step, text) for step, text in stored["steering"]),
        )

    @property
    def goes_on_in(self) -> tuple[int, int]:
        """The pack version and the stage of the next step."""
        return self.next_pack_version or self.pack_version, self.next_stage or self.stage

    @property
    def passed_stage(self) -> bool:
        """Whether the run advanced from `stage` to a later one at this checkpoint."""
        return self.goes_on_in[1] > self.stage


def forced(stage_name: str) -> str:
    """Return the phrase that `stage_commands` holds for a stage that the user forced."""
    return f'stage "{stage_name}" forced'


class PackAndStage(NamedTuple):
    pack_version: int
    stage: int


class _Contents(Record):
    standing: dict[str, Any]
    crc32: int


@dataclass(frozen=True)
class Checkpoint:
    """A checkpoint's folder. Nothing is read from it until it is asked for."""

    path: Path

    @property
    def steps(self) -> int:
        return int(self.path.stem)

    @property
    def standing(self) -> Standing:
        """The run's summary at this checkpoint. Raises WorldloomError if checkpoint.json is damaged."""
        contents = self._contents()
        with _as_damage(self.path / _RECORD):
            return Standing.from_stored(migrate("checkpoint.json", contents.standing, contents.format))

    @property
    def format(self) -> int:
        """The format that it was saved in. A run that several releases trained holds checkpoints of several."""
        return self._contents().format

    @property
    def played_in(self) -> PackAndStage:
        """Where its policy plays by default: the run's present pack and stage if it is the newest, or else its own."""
        standing = self.standing
        if any(other.steps > self.steps for other in list_checkpoints(self.path.parent)):
            return PackAndStage(standing.pack_version, standing.stage)
        return PackAndStage(*standing.goes_on_in)

    @property
    def can_resume(self) -> bool:
        """Whether it still has its `training` part."""
        return self.file("training").is_file()

    @property
    def resumes_exactly(self) -> bool:
        """Whether its `training` part is there and intact, which takes reading it."""
        try:
            self.load("training")
        except WorldloomError:
            return False
        return True

    def file(self, part: Part) -> Path:
        return self.path / f"{part}.safetensors"

    def load(self, part: Part) -> Tree:
        """Read one part, without touching the other. Any damage to it, or to the record, raises WorldloomError."""
        stored_format, tree = self.format, read_tree(self.file(part))
        with _as_damage(self.file(part)):
            return migrate(part, tree, stored_format)

    def _contents(self) -> _Contents:
        contents = _Contents.read(self.path / _RECORD)
        if contents.crc32 != _checksum(contents.standing):
            raise WorldloomError(f"{self.path / _RECORD} is damaged")
        return contents


def list_checkpoints(folder: Path) -> list[Checkpoint]:
    """Return the checkpoints in a folder, oldest first."""
    paths = sorted(folder.glob("*"), key=lambda path: path.suffix != _REPLACED)
    by_step = {int(path.stem): path for path in paths if path.stem.isdecimal() and path.suffix in ("", _REPLACED)}
    return [Checkpoint(path) for _, path in sorted(by_step.items())]


def rankings(checkpoints: list[Checkpoint]) -> list[list[Checkpoint]]:
    """Return the checkpoints with a score, best first, in one list for each pack version and stage.

    Only scores within one list are comparable. The list that holds the newest comes first, and of equal scores the
    newer wins.
    """
    groups: dict[tuple[int, int], dict[Checkpoint, float]] = {}
    for checkpoint, standing in reversed(_standings(checkpoints).items()):
        if standing.score is not None:
            groups.setdefault((standing.pack_version, standing.stage), {})[checkpoint] = standing.score
    return [sorted(scores, key=scores.__getitem__, reverse=True) for scores in groups.values()]


def write_checkpoint(folder: Path, steps: int, standing: Standing, parts: dict[Part, Tree]) -> None:
    """Write a checkpoint atomically, then prune the older ones."""
    draft, final = Checkpoint(folder / "partial"), folder / str(steps)
    with explained(f"save a checkpoint in {folder}"):
        folder.mkdir(exist_ok=True)
        remove(draft.path)
        draft.path.mkdir()
        try:
            for part, tree in parts.items():
                write_tree(draft.file(part), tree)
                sync(draft.file(part))
            _Contents(standing=standing.stored(), crc32=_checksum(standing.stored())).write(draft.path / _RECORD)
            if final.exists():
                discard(final.with_suffix(_REPLACED))
                move(final, final.with_suffix(_REPLACED))
            move(draft.path, final)
        finally:
            shutil.rmtree(draft.path, ignore_errors=True)
        with suppress(PermissionError):  # On Windows a reader's open file stays; the next save tries again.
            tidy(folder)
            _thin(list_checkpoints(folder))


def tidy(folder: Path) -> None:
    """Finish or undo whatever a save left half done."""
    for name in ("partial", "discarded"):
        with suppress(OSError):
            remove(folder / name)
    for replaced in (path for path in folder.glob(f"*{_REPLACED}") if path.stem.isdecimal()):
        if replaced.with_suffix("").exists():
            discard(replaced)
        else:
            move(replaced, replaced.with_suffix(""))


def set_aside(checkpoint: Checkpoint) -> None:
    """Take a checkpoint out of its run's history, but keep its files."""
    aside = checkpoint.path.with_suffix(".set-aside")
    discard(aside)
    move(checkpoint.path, aside)


def discard(checkpoint: Path) -> None:
    """Delete a checkpoint's files. Any that the user put beside them stay, in a folder such as `512.kept`.

    The folder is renamed first, so that a crash never leaves half a checkpoint under a step's name.
    """
    if is_link(checkpoint):
        checkpoint.unlink()
    elif checkpoint.exists():
        if all(file.name in CHECKPOINT_FILES for file in checkpoint.iterdir()):
            remove(discarded := checkpoint.with_name("discarded"))
            remove(checkpoint.rename(discarded))
        else:
            names = (checkpoint.with_suffix(f".kept{number or ''}") for number in itertools.count())
            kept = checkpoint.rename(next(name for name in names if not os.path.lexists(name)))
            for name in CHECKPOINT_FILES:
                remove(kept / name)


@contextmanager
def _as_damage(file: Path) -> Iterator[None]:
    """Report an entry that is missing, or of another type, as damage to the file."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise WorldloomError(f"{file} is damaged") from error


def _checksum(standing: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(standing, sort_keys=True).encode())


def _standings(checkpoints: list[Checkpoint]) -> dict[Checkpoint, Standing]:
    """Return the summary of each checkpoint whose record is intact."""
    standings = {}
    for checkpoint in checkpoints:
        with suppress(WorldloomError):
            standings[checkpoint] = checkpoint.standing
    return standings


def _thin(checkpoints: list[Checkpoint]) -> None:
    """Delete surplus checkpoints, so that those which remain are spread evenly by `_warped_step`.

    The first, the newest few, the last to pass each stage and the best ones always stay.
    """
    for old in checkpoints[:-MOST_RESUMABLE]:
        old.file("training").unlink(missing_ok=True)
    if len(checkpoints) <= MOST_KEPT:
        return
    standings = _standings(checkpoints)
    passes = {standing.stage: checkpoint for checkpoint, standing in standings.items() if standing.passed_stage}
    bests = [ranking[0] for ranking in rankings(checkpoints)]
    # However many edits follow it, the highest score of the furthest stage stays.
    record = sorted(bests, key=lambda best: (standings[best].stage, standings[best].score))[-1:]
    kept = {*passes.values(), *bests[:_MOST_CHAMPIONS], *record}
    while len(checkpoints) > MOST_KEPT + len(passes):
        spare = [index for index in range(1, len(checkpoints) - MOST_RESUMABLE) if checkpoints[index] not in kept]
        crowded = min(spare, key=lambda index: _age(checkpoints[index + 1]) - _age(checkpoints[index - 1]))
        discard(checkpoints.pop(crowded).path)


def _age(checkpoint: Checkpoint) -> float:
    """Return the step on a scale that flattens as learning does, so that a long run keeps some early checkpoints."""
    return (checkpoint.steps + 10_000) ** 0.25
