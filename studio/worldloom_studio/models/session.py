"""One run, trained on a worker thread and seen from the window through immutable snapshots."""

import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from worldloom.runs import Run, fresh_run_path
from worldloom.universe import Universe
from worldloom_studio.models.curve import Curve
from worldloom_studio.models.job import Job

if TYPE_CHECKING:
    from worldloom.training import Policy, Progress, Trainer

_PUBLISH_SECONDS = 0.25
_IDLE_SECONDS = 0.01
_LONGEST_PIECE_SECONDS = 2.0


class Phase(StrEnum):
    STARTING = "Starting"
    TRAINING = "Training"
    PAUSED = "Paused"
    STOPPED = "Stopped"
    FINISHED = "Finished"
    FAILED = "Failed"


@dataclass(frozen=True)
class Snapshot:
    path: Path
    algorithm: str
    curves: Mapping[str, Curve] = field(default_factory=dict)
    cursor: int = 0
    """Where reading the run's metrics goes on."""
    policy: "Policy | None" = None
    progress: "Progress | None" = None
    """None for a run that has only been opened."""
    finished: bool = False

    @property
    def steps(self) -> float:
        return self.progress.steps if self.progress else self.metric("seconds").last_step

    @property
    def seconds(self) -> float:
        return self.progress.seconds if self.progress else self.metric("seconds").last_value

    def metric(self, name: str) -> Curve:
        return self.curves.get(name) or Curve()

    def with_new_metrics(self, run: Run) -> "Snapshot":
        metrics, cursor = run.read_metrics(self.cursor)
        grown = {name: self.metric(name).extended(*samples) for name, samples in metrics.items()}
        return replace(self, curves={**self.curves, **grown} if grown else self.curves, cursor=cursor)


@dataclass(frozen=True)
class NewRun:
    parent: Path
    algorithm: str | None
    """None leaves the choice to the pack."""


class Session:
    """Begins paused, and takes the run's lock only once it is asked to train. No method blocks."""

    def __init__(self, universe: Universe, origin: NewRun | Run, after: Sequence[Job[Any]] = ()) -> None:
        self.universe = universe
        self.origin = origin
        self._training = False
        self._stopping = False
        self._pieces: SimpleQueue[None] = SimpleQueue()
        self.job = Job(self._work(after))

    @property
    def snapshot(self) -> Snapshot | None:
        return self.job.latest

    @property
    def is_live(self) -> bool:
        """Whether it can still train."""
        return not self._stopping and not self.job.done

    @property
    def phase(self) -> Phase:
        snapshot = self.snapshot
        if self.job.error:
            return Phase.FAILED
        if not self.is_live:
            return Phase.FINISHED if snapshot and snapshot.finished else Phase.STOPPED
        if not self._training:
            return Phase.PAUSED
        return Phase.TRAINING if snapshot and snapshot.progress else Phase.STARTING

    def train(self) -> None:
        self._training = True

    def pause(self) -> None:
        self._training = False

    def step(self) -> None:
        """Train until the curves have one more point."""
        self._pieces.put(None)

    def stop(self) -> None:
        self._stopping = True

    def _work(self, after: Sequence[Job[Any]]) -> Generator[Snapshot, None, None]:
        for job in after:
            while not job.wait(_IDLE_SECONDS):
                if self._stopping:
                    return
        from worldloom.training import Trainer, load_policy

        origin = self.origin
        if isinstance(origin, Run):
            yield (snapshot := Snapshot(origin.path, origin.algorithm).with_new_metrics(origin))
            yield (snapshot := replace(snapshot, policy=load_policy(origin.path)))
        while not self._training and self._pieces.empty() and not self._stopping:
            time.sleep(_IDLE_SECONDS)
        if self._stopping:
            return
        if isinstance(origin, Run):
            trainer = Trainer.resume(origin.path)
        else:
            trainer = Trainer.start(self.universe, fresh_run_path(origin.parent, self.universe), origin.algorithm)
        with closing(trainer):
            snapshot = yield from self._obey(trainer)
        yield replace(_observed(trainer, snapshot), finished=trainer.finished)

    def _obey(self, trainer: "Trainer") -> Generator[Snapshot, None, Snapshot]:
        # Resuming drops the metrics that came after the last checkpoint, so the curves are read afresh.
        yield (snapshot := _observed(trainer, Snapshot(trainer.run.path, trainer.run.algorithm)))
        while self._may_train(trainer):
            if not self._pieces.empty():
                self._train_one_piece(trainer, snapshot.cursor)
                yield (snapshot := _observed(trainer, snapshot))
            elif self._training:
                while self._training and self._may_train(trainer):
                    self._train_a_while(trainer)
                    yield (snapshot := _observed(trainer, snapshot))
                trainer.save()
                yield (snapshot := _observed(trainer, snapshot))
            else:
                time.sleep(_IDLE_SECONDS)
        return snapshot

    def _may_train(self, trainer: "Trainer") -> bool:
        return not self._stopping and not trainer.finished

    def _train_a_while(self, trainer: "Trainer") -> None:
        deadline = time.monotonic() + _PUBLISH_SECONDS
        while self._training and self._may_train(trainer) and time.monotonic() < deadline:
            next(trainer)

    def _train_one_piece(self, trainer: "Trainer", cursor: int) -> None:
        self._pieces.get()
        deadline = time.monotonic() + _LONGEST_PIECE_SECONDS
        while self._may_train(trainer) and time.monotonic() < deadline and not trainer.run.read_metrics(cursor)[0]:
            next(trainer)


def _observed(trainer: "Trainer", before: Snapshot) -> Snapshot:
    return replace(before.with_new_metrics(trainer.run), policy=trainer.policy(), progress=trainer.progress)
