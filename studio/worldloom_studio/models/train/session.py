"""Train or follow one run on a worker thread, which the window sees through immutable snapshots."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom.ui_priority import ui_priority
from worldloom.universe import Universe
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.plots.metric_history import MetricHistory
from worldloom_studio.models.train.follower import RunFollower
from worldloom_studio.models.train.setup import NewRun, RunSetup
from worldloom_studio.models.train.snapshot import ActiveStage, RunSnapshot

if TYPE_CHECKING:
    from worldloom.training import Trainer

_PUBLISH_SECONDS = 0.25
_FOLLOW_SECONDS = 0.5
_IDLE_SECONDS = 0.01
_MAX_SINGLE_STEP_SECONDS = 2.0


class SessionPhase(StrEnum):
    STARTING = "Starting"
    TRAINING = "Training"
    FOLLOWING = "Following"
    PAUSED = "Paused"
    STOPPED = "Stopped"
    FINISHED = "Finished"
    FAILED = "Failed"


@dataclass(frozen=True)
class RejectedEdit:
    """An edited pack that the running network cannot take."""

    hash: str
    differences: tuple[str, ...]


@dataclass
class _TrainRequest:
    """One request to train. Either thread may set `is_done` and neither clears it, so it needs no lock."""

    steps: int | None = None
    """The steps that remain, or None to train until paused."""
    is_done: bool = False


class TrainingSession:
    """Controls the worker thread of one run. No method blocks.

    It begins paused, and takes the run's lock only once it is asked to change the run. A failure that leaves the
    trainer intact, such as a diverged loss or a full disk, pauses it and leaves a notice.
    """

    def __init__(
        self,
        universe: Universe,
        origin: NewRun | Run,
        setup: RunSetup,
        engine: EngineLoader,
        after: Sequence[Job[Any]] = (),
    ) -> None:
        self.origin, self.setup, self._engine = origin, setup, engine
        self.rejected_edit: RejectedEdit | None = None
        self.pauses_on_stage_change = False
        """Whether training pauses when the curriculum changes stage by itself."""
        self._notices: SimpleQueue[Notice] = SimpleQueue()
        self._initial_universe = origin.with_added_inputs(universe) if isinstance(origin, Run) else universe
        self._request = _TrainRequest(is_done=True)
        self._stopping = False
        self._commands: SimpleQueue[Callable[[Trainer], object]] = SimpleQueue()
        self.job = Job(self._work([engine, *after]))

    @property
    def snapshot(self) -> RunSnapshot | None:
        return self.job.latest

    @property
    def universe(self) -> Universe:
        """The newest version of the run's pack."""
        snapshot = self.snapshot
        return snapshot.active_stage.universe if snapshot else self._initial_universe

    @property
    def run(self) -> Run | None:
        """The run, or None until a new run has its folder."""
        snapshot = self.snapshot
        return snapshot.run if snapshot else self.origin if isinstance(self.origin, Run) else None

    @property
    def is_live(self) -> bool:
        """Whether the session can still train."""
        return not self._stopping and not self.job.done

    @property
    def remaining_steps(self) -> int | None:
        """The steps that remain of a request for a fixed number, or else None."""
        return self._request.steps

    @property
    def phase(self) -> SessionPhase:
        snapshot = self.snapshot
        if self.job.error:
            return SessionPhase.FAILED
        if not self.is_live:
            return SessionPhase.FINISHED if snapshot and snapshot.finished else SessionPhase.STOPPED
        if self._request.is_done:
            return SessionPhase.FOLLOWING if snapshot and snapshot.is_external else SessionPhase.PAUSED
        return SessionPhase.TRAINING if snapshot and snapshot.progress else SessionPhase.STARTING

    def train(self, steps: int | None = None, edited: Universe | None = None) -> None:
        """Train until paused, or for that many more steps. If `edited` is refused, nothing is trained."""
        request = _TrainRequest(steps)
        if edited:
            self._commands.put(partial(self._apply_or_cancel, request, edited))
        self.pause()
        self._request = request

    def pause(self) -> None:
        self._request.is_done = True

    def step(self, edited: Universe | None = None) -> None:
        """Train until the curves have one more point."""
        self._commands.put(partial(self._train_until_next_metric, edited))

    def stop(self) -> None:
        self._stopping = True

    def apply(self, edited: Universe) -> None:
        self._commands.put(lambda trainer: self._apply(trainer, edited))

    def force_stage(self, number: int) -> None:
        self._commands.put(lambda trainer: trainer.force_stage(number))

    def hold_stage(self, held: bool) -> None:
        self._commands.put(lambda trainer: trainer.hold_stage(held))

    def take_notices(self) -> list[Notice]:
        return [self._notices.get() for _ in range(self._notices.qsize())]

    @property
    def _has_work(self) -> bool:
        return not self._request.is_done or not self._commands.empty()

    def _work(self, after: Sequence[Job[Any]]) -> Generator[RunSnapshot, None, None]:
        for job in after:
            while not job.wait(_IDLE_SECONDS):
                if self._stopping:
                    return
        while not (trainer := (yield from self._acquire_trainer())):
            if self._stopping:
                return
        with closing(trainer):
            snapshot = yield from self._command_loop(trainer)
        yield replace(self._next_snapshot(trainer, snapshot), finished=trainer.finished)

    def _acquire_trainer(self) -> Generator[RunSnapshot, None, "Trainer | None"]:
        """Follow the run until training is requested, and return its trainer. None if the session is stopped first, or
        the run cannot be resumed just now."""
        from worldloom.training import Trainer

        universe, origin, setup, due = self._initial_universe, self.origin, self.setup, 0.0
        follower = RunFollower(origin, universe, self._warn) if isinstance(origin, Run) else None
        while not self._stopping:
            if follower and time.monotonic() > due:
                yield follower.poll()
                due = time.monotonic() + _FOLLOW_SECONDS
            if self._has_work:
                break
            time.sleep(_IDLE_SECONDS)
        else:
            return None
        has_teacher = setup.teacher if isinstance(origin, NewRun) else origin.manifest.teacher
        if has_teacher and any(self._stopping for _ in self._engine.await_planner()):
            return None
        if isinstance(origin, NewRun):
            return origin.start(universe, setup)
        try:
            return Trainer.resume(origin.path, device=setup.device)
        except WorldloomError as error:
            self._pause_on_error(error)
            return None

    def _command_loop(self, trainer: "Trainer") -> Generator[RunSnapshot, None, RunSnapshot]:
        if self.setup.tensorboard:
            try:
                trainer.mirror_to_tensorboard()
            except WorldloomError as error:
                self._warn(f"Training goes on without TensorBoard: {error}")
        # Resuming drops the metrics that came after the last checkpoint, so the curves are read afresh.
        snapshot = RunSnapshot(trainer.run, ActiveStage.of(trainer.universe, trainer.progress.curriculum.stage))
        yield (snapshot := self._next_snapshot(trainer, snapshot))
        while self._can_train(trainer):
            if not self._has_work:
                time.sleep(_IDLE_SECONDS)
                continue
            try:
                for _ in self._serve_request(trainer, self._request):
                    yield (snapshot := self._next_snapshot(trainer, snapshot))
            except WorldloomError as error:
                self._pause_on_error(error)
                with suppress(WorldloomError):  # A full disk may keep even the curves from being read.
                    snapshot = self._next_snapshot(trainer, replace(snapshot, history=MetricHistory()))
                yield snapshot
        return snapshot

    def _serve_request(self, trainer: "Trainer", request: _TrainRequest) -> Generator[None, None, None]:
        """Run queued commands and train until the request is done, yielding whenever there is something to show."""
        from worldloom.training import Budget

        budget = Budget(steps=trainer.progress.steps + request.steps) if request.steps else None
        while self._can_train(trainer) and not (request.is_done and self._commands.empty()):
            if not self._commands.empty():
                self._commands.get()(trainer)
            else:
                deadline = time.monotonic() + (_PUBLISH_SECONDS if trainer.progress.steps else 0)
                while not request.is_done and self._commands.empty() and self._can_train(trainer):
                    self._advance(trainer, request)
                    if budget and trainer.has_spent(budget):
                        request.is_done = True
                    if time.monotonic() > deadline:
                        break
                if budget and budget.steps:
                    request.steps = max(1, budget.steps - trainer.progress.steps)
            yield
        trainer.save()
        yield

    def _advance(self, trainer: "Trainer", request: _TrainRequest) -> None:
        ui_priority.yield_to_ui()
        before = trainer.stage
        next(trainer)
        if self.pauses_on_stage_change and trainer.stage != before:
            request.is_done = True
            change = f"the curriculum went from stage {before} to {trainer.stage} at step {trainer.progress.steps:,}"
            self._notices.put(Notice(f"Training is paused at a breakpoint: {change}."))

    def _can_train(self, trainer: "Trainer") -> bool:
        return not self._stopping and not trainer.finished

    def _train_until_next_metric(self, edited: Universe | None, trainer: "Trainer") -> None:
        assert self.snapshot
        if edited and not self._apply(trainer, edited):
            return
        cursor, deadline = self.snapshot.history.cursor, time.monotonic() + _MAX_SINGLE_STEP_SECONDS
        while self._can_train(trainer) and time.monotonic() < deadline:
            if trainer.read_run(lambda run: run.read_metrics(cursor)[0]):
                break
            next(trainer)

    def _apply_or_cancel(self, request: _TrainRequest, edited: Universe, trainer: "Trainer") -> None:
        if not self._apply(trainer, edited):
            request.is_done = True

    def _apply(self, trainer: "Trainer", edited: Universe) -> bool:
        from worldloom.training import Incompatible

        try:
            if changes := trainer.apply(edited):
                self._notices.put(Notice(f"Applied at step {trainer.progress.steps:,}: {changes}"))
        except Incompatible as error:
            self.rejected_edit = RejectedEdit(trainer.run.with_added_inputs(edited).hash, error.differences)
            return False
        return True

    def _pause_on_error(self, error: WorldloomError) -> None:
        """Pause, drop the queued commands, and report the error."""
        self.pause()
        while not self._commands.empty():
            self._commands.get()
        self._notices.put(Notice(f"Paused: {error}", is_error=True))

    def _warn(self, message: str) -> None:
        self._notices.put(Notice(message, is_warning=True))

    def _next_snapshot(self, trainer: "Trainer", before: RunSnapshot) -> RunSnapshot:
        for message in trainer.take_notices():
            self._warn(message)
        history, progress, run = trainer.read_run(before.history.updated), trainer.progress, trainer.run
        snapshot = before.with_stage(trainer.universe, progress.curriculum.stage)
        return replace(snapshot, run=run, history=history, policy=trainer.policy(), progress=progress)
