"""Everything that the window shows, and what its commands do."""

import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom.universe import PackReference, Universe, read_pack
from worldloom_studio.models.baseline import measure_random_play
from worldloom_studio.models.checker import Checker
from worldloom_studio.models.document import Document
from worldloom_studio.models.engine import Engine
from worldloom_studio.models.folders import runs_folder
from worldloom_studio.models.job import Job
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.playback import Playback
from worldloom_studio.models.session import NewRun, Phase, Session, Snapshot
from worldloom_studio.theme import DARK

_CLOSING_SECONDS = 1.2


@dataclass(frozen=True)
class _Awaited:
    job: Job[Any]
    on_success: Callable[[], Notice | None]


class Studio:
    """Used from one thread, which calls `poll` often. Whatever takes long is a `Job`."""

    def __init__(self, reference: PackReference, runs: Path | None = None, engine: Engine | None = None) -> None:
        self.runs = runs or runs_folder()
        """Where new runs go."""
        self.learner: str | None = None
        """The algorithm for the next run; None leaves the choice to the pack."""
        self.theme = DARK
        self.notice: Notice | None = None
        self.session: Session | None = None
        self.playback: Playback | None = None
        self.random_play: Job[float | None] | None = None
        self.export: Job[float] | None = None
        self._awaited: list[_Awaited] = []
        self._watched_session: Session | None = None
        self.engine = engine or Engine()
        self._await(self.engine)
        try:
            self.open(reference)
        except WorldloomError:
            self.close()
            raise

    @property
    def snapshot(self) -> Snapshot | None:
        return self.session.snapshot if self.session else None

    @property
    def is_training(self) -> bool:
        return self.session is not None and self.session.phase in (Phase.STARTING, Phase.TRAINING)

    @property
    def is_exporting(self) -> bool:
        return self.export is not None and not self.export.done

    @property
    def learners(self) -> tuple[str, ...]:
        """Empty until the engine is loaded."""
        if not self.engine.succeeded:
            return ()
        from worldloom.training import ALGORITHMS

        return ALGORITHMS

    @property
    def learner_of_pack(self) -> str | None:
        if not self.engine.succeeded or not self.checker.universe:
            return None
        from worldloom.training import default_algorithm

        return default_algorithm(self.checker.universe)

    @property
    def watched_universe(self) -> Universe | None:
        return self.session.universe if self.session else self.checker.universe

    @property
    def run_is_outdated(self) -> bool:
        """Whether the text now means something else than what the run trains on."""
        return bool(self.session and self.checker.universe and self.checker.universe.hash != self.session.universe.hash)

    def open(self, reference: PackReference) -> None:
        """Stops and saves the present run. If `reference` cannot be read, nothing changes."""
        document = Document(read_pack(reference))
        checker = Checker(document.source)
        run = Run.open(document.run) if document.run else None
        self.stop()
        self.document, self.checker, self.notice = document, checker, None
        self.learner = run.algorithm if run else None
        if run and checker.universe:
            self._begin(checker.universe, run)
        else:
            self.session = None
        self._follow()

    def train(self) -> None:
        self._live_session().train()
        if self.playback:
            self.playback.playing = True

    def pause(self) -> None:
        if self.session:
            self.session.pause()

    def step(self) -> None:
        self._live_session().step()
        self._follow()
        if self.playback:
            self.playback.step_once()

    def stop(self) -> None:
        if self.session:
            self.session.stop()

    def start_export(self, work: Generator[float, None, None], path: Path) -> None:
        """`work` writes the file and yields the share that is done."""
        self.export = self._await(Job(work), lambda: Notice(f"The video is saved as {path}", folder=path.parent))

    def poll(self) -> None:
        self.checker.poll(self.document.source)
        for awaited in [awaited for awaited in self._awaited if awaited.job.done]:
            self._awaited.remove(awaited)
            if awaited.job.error:
                self.notice = Notice.of_error(awaited.job.error)
            elif awaited.job.succeeded:
                self.notice = awaited.on_success() or self.notice
        self._follow()

    def close(self) -> bool:
        """Save the run and end every job. Returns False if one that has nothing to lose is still busy."""
        deadline = time.monotonic() + _CLOSING_SECONDS
        self.stop()
        for job in (self.engine, self.export, self.random_play):
            if job:
                job.cancel()
        saving = [awaited.job for awaited in self._awaited if _has_trained(awaited.job)]
        for job in saving:
            job.wait()
        is_idle = all(awaited.job.wait(max(0, deadline - time.monotonic())) for awaited in self._awaited)
        self._awaited.clear()
        for job in saving:
            if job.error:
                raise job.error
        return is_idle

    def _live_session(self) -> Session:
        """The present run if it suits the text and the learner as they stand, or else a new one."""
        universe = self.checker.check_now(self.document.source).universe
        if universe is None:
            raise WorldloomError("The pack has errors, so it cannot be trained yet.")
        if self.engine.error:
            raise self.engine.error
        if self.session and self.session.is_live and not self.run_is_outdated and self._has_same_learner():
            return self.session
        self.stop()
        return self._begin(universe, NewRun(self.runs, self.learner))

    def _has_same_learner(self) -> bool:
        of_run = self.session.origin.algorithm if self.session else None
        return (self.learner or self.learner_of_pack) == (of_run or self.learner_of_pack)

    def _begin(self, universe: Universe, origin: NewRun | Run) -> Session:
        earlier: list[Job[Any]] = [self.engine, self.session.job] if self.session else [self.engine]
        session = self.session = Session(universe, origin, after=earlier)
        if self.random_play:
            self.random_play.cancel()
        self.random_play = self._await(Job(measure_random_play(universe, after=self.engine)))
        self._await(session.job, lambda: _farewell(session))
        return session

    def _await(self, job: Job[Any], on_success: Callable[[], Notice | None] = lambda: None) -> Job[Any]:
        self._awaited.append(_Awaited(job, on_success))
        return job

    def _follow(self) -> None:
        """Keep the watched agent in the right universe, with the newest policy."""
        universe = self.watched_universe
        if universe is None or not self.engine.succeeded:
            self.playback = None
            return
        if self.playback is None or self.playback.universe is not universe or self._watched_session is not self.session:
            self._watch(universe)
        if self.playback and self.snapshot and self.snapshot.policy:
            self.playback.actor = self.snapshot.policy

    def _watch(self, universe: Universe) -> None:
        from worldloom.training import random_policy

        before, self.playback = self.playback, Playback(universe, random_policy(universe, 0))
        if before:
            self.playback.speed = before.speed
        self._watched_session = self.session


def _has_trained(job: Job[Any]) -> bool:
    return isinstance(job.latest, Snapshot) and job.latest.progress is not None


def _farewell(session: Session) -> Notice | None:
    snapshot = session.snapshot
    if not snapshot or not snapshot.progress:
        return None
    reason = "The pack's max_episodes is reached. " if snapshot.finished else ""
    return Notice(f"{reason}The run is saved in {snapshot.path}", folder=snapshot.path)
