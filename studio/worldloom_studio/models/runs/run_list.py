"""The list of runs on disk and their latest results, refreshed in the background."""

import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from worldloom.errors import WorldloomError
from worldloom.runs import Checkpoint, CheckpointSummary, Run, list_runs
from worldloom.runs.stored_packs import read_training_file
from worldloom.universe.schema.training import TrainingFile
from worldloom_studio.models.jobs.job import Job

_MIN_POLL_SECONDS = 1.0
_SLEEP_TO_WORK_RATIO = 30
"""Seconds of sleep for each second of scanning, so that even many runs take little time from training."""


@dataclass(frozen=True)
class RunEntry:
    run: Run
    is_training: bool
    steps: int = 0
    summary: CheckpointSummary = field(default_factory=CheckpointSummary)
    """The run's results at its newest readable checkpoint."""
    stage_label: str = ""
    """The stage or difficulty at which that checkpoint was scored."""


def checkpoint_stage_label(run: Run, summary: CheckpointSummary) -> str:
    """Return the stage or difficulty at which a checkpoint was scored, as text."""
    training = read_training_file(run.path, summary.pack_version)
    return stage_label(training, summary.stage) if training else ""


def stage_label(training: TrainingFile, stage: int) -> str:
    """Return a label such as "stage 2" or "difficulty 0.5". Empty if the pack has only its full difficulty."""
    if training.curriculum.kind != "static":
        return f"stage {stage}"
    return "" if training.curriculum.difficulty == 1 else f"difficulty {training.curriculum.difficulty:g}"


def checkpoint_summaries(run: Run) -> Generator[tuple[Checkpoint, CheckpointSummary], None, None]:
    """Yield each readable checkpoint with its results, newest first."""
    for checkpoint in reversed(run.checkpoints()):
        with suppress(WorldloomError):
            yield checkpoint, checkpoint.summary


class RunList:
    """The runs in a folder, and any others that were opened, newest first."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._extra_paths: frozenset[Path] = frozenset()
        self._wake_event = Event()
        self.job = Job(self._watch())

    @property
    def entries(self) -> tuple[RunEntry, ...]:
        return self.job.latest or ()

    def entry(self, path: Path | None) -> RunEntry | None:
        return next((entry for entry in self.entries if entry.run.path == path), None)

    def include(self, path: Path) -> None:
        if path not in self._extra_paths:
            self._extra_paths |= {path}
            self.refresh()

    def refresh(self) -> None:
        self._wake_event.set()

    def close(self) -> None:
        self.job.cancel()
        self.refresh()

    def _watch(self) -> Generator[tuple[RunEntry, ...], None, None]:
        while True:
            self._wake_event.clear()
            started_at = time.thread_time()
            yield self._scan()
            self._wake_event.wait(max(_MIN_POLL_SECONDS, _SLEEP_TO_WORK_RATIO * (time.thread_time() - started_at)))

    def _scan(self) -> tuple[RunEntry, ...]:
        """List the readable runs. Another process may be making, moving or deleting the others."""
        runs: dict[Path, Run] = {}
        with suppress(WorldloomError):
            runs |= {run.path: run for run in list_runs(self._folder)}
        for path in self._extra_paths - runs.keys():
            with suppress(WorldloomError):
                runs[path] = Run.open(path)
        newest_first = sorted(
            runs.values(), key=lambda run: (run.manifest.created.timestamp(), len(run.name), run.name), reverse=True
        )
        return tuple(map(_entry, newest_first))


def _entry(run: Run) -> RunEntry:
    for checkpoint, summary in checkpoint_summaries(run):
        return RunEntry(run, run.is_training, checkpoint.steps, summary, checkpoint_stage_label(run, summary))
    return RunEntry(run, run.is_training)
