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
from worldloom.right_of_way import right_of_way
from worldloom.runs import Run
from worldloom.universe import Universe
from worldloom_studio.models.engine import Engine
from worldloom_studio.models.follower import Follower
from worldloom_studio.models.history import History
from worldloom_studio.models.job import Job
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.setup import NewRun, Setup
from worldloom_studio.models.snapshot import Lesson, Snapshot

if TYPE_CHECKING:
    from worldloom.training import Trainer

_PUBLISH_SECONDS = 0.25
_FOLLOW_SECONDS = 0.5
_IDLE_SECONDS = 0.01
_LONGEST_PIECE_SECONDS = 2.0


class Phase(StrEnum):
    STARTING = "Starting"
    TRAINING = "Training"
    FOLLOWING = "Following"
    PAUSED = "Paused"
    STOPPED = "Stopped"
    FINISHED = "Finished"
    FAILED = "Failed"


@dataclass(frozen=True)
class Refusal:
    """An edited pack that the running network cannot take."""

    hash: str
    differences: tuple[str, ...]


@dataclass
class _Stretch:
    """One request to train. Either thread may set `is_done` and neither clears it, so it needs no lock."""

    steps: int | None = None
    """The steps that remain, or None to train until paused."""
    is_over: bool = False


class Session:
    """Controls the worker thread of one run. No method blocks.

    It begins paused, and takes the run's lock only once it is asked to change the run. A failure that leaves the
    trainer intact, such as a diverged loss or a full disk, pauses it and leaves a notice.
    """

    def __init__(
        self, universe: Universe, origin: NewRun | Run, setup: Setup, engine: Engine, after: Sequence[Job[Any]] = ()
    ) -> None:
        self.origin, self.setup, self._engine = origin, setup, engine
        self.refusal: Refusal | None = None
        self.pauses_at_stage = False
        """Whether training pauses when the curriculum changes stage by itself."""
        self._notices: SimpleQueue[Notice] = SimpleQueue()
        self._first_universe = origin.as_trained(universe) if isinstance(origin, Run) else universe
        self._stretch = _Stretch(is_over=True)
        self._stopping = False
        self._orders: SimpleQueue[Callable[[Trainer], object]] = SimpleQueue()
        self.job = Job(self._work([engine, *after]))

    @property
    def snapshot(self) -> Snapshot | None:
        return self.job.latest

    @property
    def universe(self) -> Universe:
        """The newest version of the run's pack."""
        snapshot = self.snapshot
        return snapshot.lesson.universe if snapshot else self._first_universe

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
    def steps_to_go(self) -> int | None:
        """The steps that remain of a request for a fixed number, or else None."""
        return self._stretch.steps

    @property
    def phase(self) -> Phase:
        snapshot = self.snapshot
        if self.job.error:
            return Phase.FAILED
        if not self.is_live:
            return Phase.FINISHED if snapshot and snapshot.finished else Phase.STOPPED
        if self._stretch.is_over:
            return Phase.FOLLOWING if snapshot and snapshot.is_foreign else Phase.PAUSED
        return Phase.TRAINING if snapshot and snapshot.progress else Phase.STARTING

    def train(self, steps: int | None = None, edited: Universe | None = None) -> None:
        """Train until paused, or for that many more steps. If `edited` is refused, nothing is trained."""
        stretch = _Stretch(steps)
        if edited:
            self._orders.put(partial(self._apply_before, stretch, edited))
        self.pause()
        self._stretch = stretch

    def pause(self) -> None:
        self._stretch.is_over = True

    def step(self, edited: Universe | None = None) -> None:
        """Train until the curves have one more point."""
        self._orders.put(partial(self._add_a_point, edited))

    def stop(self) -> None:
        self._stopping = True

    def apply(self, edited: Universe) -> None:
        self._orders.put(lambda trainer: self._apply(trainer, edited))

    def force_stage(self, number: int) -> None:
        self._orders.put(lambda trainer: trainer.force_stage(number))

    def hold_stage(self, held: bool) -> None:
        self._orders.put(lambda trainer: trainer.hold_stage(held))

    def take_notices(self) -> list[Notice]:
        return [self._notices.get() for _ in range(self._notices.qsize())]

    @property
    def _is_wanted(self) -> bool:
        return not self._stretch.is_over or not self._orders.empty()

    def _work(self, after: Sequence[Job[Any]]) -> Generator[Snapshot, None, None]:
        for job in after:
            while not job.wait(_IDLE_SECONDS):
                if self._stopping:
                    return
        while not (trainer := (yield from self._take_over())):
            if self._stopping:
                return
        with closing(trainer):
            snapshot = yield from self._obey(trainer)
        yield replace(self._observed(trainer, snapshot), finished=trainer.finished)

    def _take_over(self) -> Generator[Snapshot, None, "Trainer | None"]:
        """Follow the run until training is requested, and return its trainer. None if the session is stopped first, or
        the run cannot be resumed just now."""
        from worldloom.training import Trainer

        universe, origin, setup, due = self._first_universe, self.origin, self.setup, 0.0
        follower = Follower(origin, universe, self._warn) if isinstance(origin, Run) else None
        while not self._stopping:
            if follower and time.monotonic() > due:
                yield follower.look()
                due = time.monotonic() + _FOLLOW_SECONDS
            if self._is_wanted:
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
            self._give_up(error)
            return None

    def _obey(self, trainer: "Trainer") -> Generator[Snapshot, None, Snapshot]:
        if self.setup.tensorboard:
            try:
                trainer.mirror_to_tensorboard()
            except WorldloomError as error:
                self._warn(f"Training goes on without TensorBoard: {error}")
        # Resuming drops the metrics that came after the last checkpoint, so the curves are read afresh.
        snapshot = Snapshot(trainer.run, Lesson.of(trainer.universe, trainer.progress.curriculum.stage))
        yield (snapshot := self._observed(trainer, snapshot))
        while self._may_train(trainer):
            if not self._is_wanted:
                time.sleep(_IDLE_SECONDS)
                continue
            try:
                for _ in self._serve(trainer, self._stretch):
                    yield (snapshot := self._observed(trainer, snapshot))
            except WorldloomError as error:
                self._give_up(error)
                with suppress(WorldloomError):  # A full disk may keep even the curves from being read.
                    snapshot = self._observed(trainer, replace(snapshot, history=History()))
                yield snapshot
        return snapshot

    def _serve(self, trainer: "Trainer", stretch: _Stretch) -> Generator[None, None, None]:
        """Run queued commands and train until the request is done, yielding whenever there is something to show."""
        from worldloom.training import Budget

        goal = Budget(steps=trainer.progress.steps + stretch.steps) if stretch.steps else None
        while self._may_train(trainer) and not (stretch.is_over and self._orders.empty()):
            if not self._orders.empty():
                self._orders.get()(trainer)
            else:
                deadline = time.monotonic() + (_PUBLISH_SECONDS if trainer.progress.steps else 0)
                while not stretch.is_over and self._orders.empty() and self._may_train(trainer):
                    self._advance(trainer, stretch)
                    if goal and trainer.has_spent(goal):
                        stretch.is_over = True
                    if time.monotonic() > deadline:
                        break
                if goal and goal.steps:
                    stretch.steps = max(1, goal.steps - trainer.progress.steps)
            yield
        trainer.save()
        yield

    def _advance(self, trainer: "Trainer", stretch: _Stretch) -> None:
        right_of_way.give()
        before = trainer.stage
        next(trainer)
        if self.pauses_at_stage and trainer.stage != before:
            stretch.is_over = True
            change = f"the curriculum went from stage {before} to {trainer.stage} at step {trainer.progress.steps:,}"
            self._notices.put(Notice(f"Training is paused at a breakpoint: {change}."))

    def _may_train(self, trainer: "Trainer") -> bool:
        return not self._stopping and not trainer.finished

    def _add_a_point(self, edited: Universe | None, trainer: "Trainer") -> None:
        assert self.snapshot
        if edited and not self._apply(trainer, edited):
            return
        cursor, deadline = self.snapshot.history.cursor, time.monotonic() + _LONGEST_PIECE_SECONDS
        while self._may_train(trainer) and time.monotonic() < deadline:
            if trainer.read_run(lambda run: run.read_metrics(cursor)[0]):
                break
            next(trainer)

    def _apply_before(self, stretch: _Stretch, edited: Universe, trainer: "Trainer") -> None:
        if not self._apply(trainer, edited):
            stretch.is_over = True

    def _apply(self, trainer: "Trainer", edited: Universe) -> bool:
        from worldloom.training import Incompatible

        try:
            if changes := trainer.apply(edited):
                self._notices.put(Notice(f"Applied at step {trainer.progress.steps:,}: {changes}"))
        except Incompatible as error:
            self.refusal = Refusal(trainer.run.as_trained(edited).hash, error.differences)
            return False
        return True

    def _give_up(self, error: WorldloomError) -> None:
        """Pause, drop the queued commands, and report the error."""
        self.pause()
        while not self._orders.empty():
            self._orders.get()
        self._notices.put(Notice(f"Paused: {error}", is_error=True))

    def _warn(self, sentence: str) -> None:
        self._notices.put(Notice(sentence, is_warning=True))

    def _observed(self, trainer: "Trainer", before: Snapshot) -> Snapshot:
        for sentence in trainer.take_notices():
            self._warn(sentence)
        history, progress, run = trainer.read_run(before.history.updated), trainer.progress, trainer.run
        snapshot = before.at(trainer.universe, progress.curriculum.stage)
        return replace(snapshot, run=run, history=history, policy=trainer.policy(), progress=progress)
