"""The list of runs on disk and their latest results, refreshed in the background."""

import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from worldloom.errors import WorldloomError
from worldloom.runs import Checkpoint, Run, Standing, list_runs
from worldloom.runs.packs import stored_training
from worldloom.universe.schema.training import TrainingFile
from worldloom_studio.models.job import Job

_LEAST_REST_SECONDS = 1.0
_REST_PER_SECOND_OF_WORK = 30
"""Seconds of sleep for each second of scanning, so that even many runs take little time from training."""


@dataclass(frozen=True)
class Entry:
    run: Run
    is_training: bool
    steps: int = 0
    standing: Standing = field(default_factory=Standing)
    """The run's results at its newest readable checkpoint."""
    where: str = ""
    """The stage or difficulty at which that checkpoint was scored."""


def stage_of(run: Run, standing: Standing) -> str:
    """Return the stage or difficulty at which a checkpoint was scored, as text."""
    training = stored_training(run.path, standing.pack_version)
    return stage_in(training, standing.stage) if training else ""


def stage_in(training: TrainingFile, stage: int) -> str:
    """Return a label such as "stage 2" or "difficulty 0.5". Empty if the pack has only its full difficulty."""
    if training.curriculum.kind != "static":
        return f"stage {stage}"
    return "" if training.curriculum.difficulty == 1 else f"difficulty {training.curriculum.difficulty:g}"


def standings(run: Run) -> Generator[tuple[Checkpoint, Standing], None, None]:
    """Yield each readable checkpoint with its results, newest first."""
    for checkpoint in reversed(run.checkpoints()):
        with suppress(WorldloomError):
            yield checkpoint, checkpoint.standing


class RunList:
    """The runs in a folder, and any others that were opened, newest first."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._others: frozenset[Path] = frozenset()
        self._woken = Event()
        self.job = Job(self._watch())

    @property
    def entries(self) -> tuple[Entry, ...]:
        return self.job.latest or ()

    def entry(self, path: Path | None) -> Entry | None:
        return next((entry for entry in self.entries if entry.run.path == path), None)

    def include(self, path: Path) -> None:
        if path not in self._others:
            self._others |= {path}
            self.look_again()

    def look_again(self) -> None:
        self._woken.set()

    def close(self) -> None:
        self.job.cancel()
        self.look_again()

    def _watch(self) -> Generator[tuple[Entry, ...], None, None]:
        while True:
            self._woken.clear()
            began = time.thread_time()
            yield self._look()
            self._woken.wait(max(_LEAST_REST_SECONDS, _REST_PER_SECOND_OF_WORK * (time.thread_time() - began)))

    def _look(self) -> tuple[Entry, ...]:
        """List the readable runs. Another process may be making, moving or deleting the others."""
        runs: dict[Path, Run] = {}
        with suppress(WorldloomError):
            runs |= {run.path: run for run in list_runs(self._folder)}
        for path in self._others - runs.keys():
            with suppress(WorldloomError):
                runs[path] = Run.open(path)
        newest_first = sorted(
            runs.values(), key=lambda run: (run.manifest.created.timestamp(), len(run.name), run.name), reverse=True
        )
        return tuple(map(_entry, newest_first))


def _entry(run: Run) -> Entry:
    for checkpoint, standing in standings(run):
        return Entry(run, run.is_training, checkpoint.steps, standing, stage_of(run, standing))
    return Entry(run, run.is_training)
