"""Write a run folder, holding the lock that keeps a second writer out."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Self

from worldloom.runs.checkpoints import Checkpoint, Standing, set_aside, tidy, write_checkpoint
from worldloom.runs.demonstrations import DEMONSTRATIONS, SUFFIX, Demonstration
from worldloom.runs.event_files import EventFile
from worldloom.runs.founding import claimed, mark_finished
from worldloom.runs.lock import locked
from worldloom.runs.manifest import Manifest
from worldloom.runs.metrics import MetricLog
from worldloom.runs.recordings import drop_recordings
from worldloom.runs.records import explained, sync
from worldloom.runs.run import CHECKPOINTS, METRICS, Run
from worldloom.runs.salvage import repair
from worldloom.runs.trees import Tree
from worldloom.universe import PackSource
from worldloom.universe.source import RUN_MANIFEST, RUN_PACKS
from worldloom.universe.stored import write_format

_TENSORBOARD = "tensorboard"
_OPEN = "writer.open"
"""Outlives a writer that dies."""


class RunWriter:
    """The one writer of a run. Every change that it makes is whole or absent, whenever the process dies."""

    metrics: MetricLog

    def __init__(self, run: Run, *, held: ExitStack | None = None) -> None:
        """Open a run to continue it. `held` has its lock already."""
        self.run = run
        self._notices: list[str] = []
        self._events: EventFile | None = None
        with held or ExitStack() as opening, explained(f"write to {run.path}"):
            if held is None:
                opening.enter_context(locked(run.path))
                self._notices += filter(None, [repair(run.path / METRICS)])
            self._was_cut_short = (run.path / _OPEN).exists()
            tidy(run.path / CHECKPOINTS)
            self.metrics = MetricLog(run.path / METRICS)
            opening.callback(self.metrics.close)
            opening.callback(self._stop_mirroring)
            (run.path / _OPEN).touch()
            opening.callback((run.path / _OPEN).unlink, missing_ok=True)
            self._held = opening.pop_all()

    @classmethod
    def create(
        cls, path: str | PathLike[str], manifest: Manifest, pack: PackSource, shown: Sequence[Demonstration] = ()
    ) -> Self:
        """Begin a run in a folder that is new or empty."""
        folder = Path(path).expanduser().resolve()
        with explained(f"start a run in {folder}"), ExitStack() as on_failure:
            on_failure.enter_context(claimed(folder))
            writer = cls(Run(folder, manifest), held=on_failure.pop_all())
            on_failure.callback(writer.close)
            writer.add_pack(pack)
            for number, demonstration in enumerate(shown, 1):
                demonstration.write(folder / DEMONSTRATIONS / f"{number}{SUFFIX}")
            manifest.write(folder / RUN_MANIFEST)
            on_failure.pop_all()
        return writer

    def take_notices(self) -> list[str]:
        """Sentences on what an earlier crash or damage cost, each given once."""
        notices, self._notices = self._notices, []
        return notices

    def add_pack(self, source: PackSource) -> int:
        """Store a new version of the pack, and return its number."""
        version = max(self.run.pack_versions(), default=0) + 1
        draft = self.run.path / RUN_PACKS / "partial"
        with explained(f"store the pack in {draft.parent}"):
            shutil.rmtree(draft, ignore_errors=True)
            source.write(draft)
            write_format(draft)
            for file in draft.iterdir():
                sync(file)
            draft.rename(draft.with_name(str(version)))
        return version

    def save(self, steps: int, standing: Standing, *, policy: Tree, training: Tree) -> None:
        write_checkpoint(self.run.path / CHECKPOINTS, steps, standing, {"policy": policy, "training": training})
        mark_finished(self.run.path)

    def rewind(self, checkpoint: Checkpoint, metrics_step: int) -> None:
        """Make a checkpoint the end of the run's history. `metrics_step` is the step of its last point."""
        later = [other for other in self.run.checkpoints() if other.steps > checkpoint.steps]
        with explained(f"rewind {self.run.path}"):
            for other in later:
                set_aside(other)
            drop_recordings(self.run.path, checkpoint.steps)
        reached = max([self.metrics.rewind(metrics_step, checkpoint.steps), *(other.steps for other in later)])
        lost = reached - checkpoint.steps
        if lost > 0 or self._was_cut_short:
            cause = "Training was cut short. " if self._was_cut_short else ""
            loss = f"at least {lost:,} steps after that are lost" if lost > 0 else "any steps after that are lost"
            self._notices.append(f"{cause}The run goes on from its checkpoint at step {checkpoint.steps:,}; {loss}.")
            self._was_cut_short = False
        if self._events:
            self.mirror_to_tensorboard()

    def mirror_to_tensorboard(self) -> None:
        """Keep the run's whole history, from now on, in an event file in its folder `tensorboard`."""
        self._stop_mirroring()
        self.metrics.mirror = self._events = EventFile(self.run, self.run.path / _TENSORBOARD)

    def close(self) -> None:
        self._held.close()

    def _stop_mirroring(self) -> None:
        if self._events:
            self._events.close()
        self.metrics.mirror = self._events = None
