"""The window's root model: the workspace, the open run, and the models and jobs around them."""

import time
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom.universe import PackReference, PackSource, Universe
from worldloom_studio.models.benchmarking import Benchmarking
from worldloom_studio.models.comparison import Comparison
from worldloom_studio.models.desk import Desk
from worldloom_studio.models.doctor.doctor import Doctor
from worldloom_studio.models.edits import Edits, edits_between
from worldloom_studio.models.engine import Engine
from worldloom_studio.models.errands import Errands, Sequel
from worldloom_studio.models.folders import runs_folder
from worldloom_studio.models.heap import Heap
from worldloom_studio.models.inspect.breakpoints import Breakpoints
from worldloom_studio.models.inspect.inquest import Inquest
from worldloom_studio.models.inspect.inspection import Inspection
from worldloom_studio.models.inspect.league import League
from worldloom_studio.models.inspect.mortality import Mortality
from worldloom_studio.models.job import Job
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.outlook import Viewpoint
from worldloom_studio.models.play import demonstrations
from worldloom_studio.models.playback import Playback
from worldloom_studio.models.record.shelf import Shelf
from worldloom_studio.models.run_list import RunList
from worldloom_studio.models.session import Phase, Session
from worldloom_studio.models.setup import OF_THE_NEXT_RUN, NewRun, Setup
from worldloom_studio.models.snapshot import Snapshot
from worldloom_studio.models.spectator import Spectator

_CLOSING_SECONDS = 1.2


class Studio(Desk):
    """The state of one window. It is used from one thread, which calls `poll` often; whatever takes long is a `Job`."""

    def __init__(
        self,
        reference: PackReference | PackSource,
        runs: Path | None = None,
        engine: Engine | None = None,
        settings: Path | None = None,
    ) -> None:
        """Preferences and the copy of unsaved edits are kept in `settings_dir`; with None, they are not stored."""
        super().__init__(settings)
        self.runs = runs or runs_folder()
        """The folder in which new runs are created."""
        self.setup = Setup()
        self.stretch = 100_000
        """The steps to train for when the user asks for a fixed number."""
        self.session: Session | None = None
        self.export: Job[float] | None = None
        self.spectator, self.comparison, self.errands = Spectator(), Comparison(), Errands()
        self.inspection = Inspection(self.errands)
        self.inquest, self.mortality = Inquest(self.inspection, self.errands), Mortality(self.errands)
        self.breakpoints, self.league = Breakpoints(), League(self.errands)
        self.shelf, self.viewpoint = Shelf(self.errands), Viewpoint()
        self.benchmarking, self._heap = Benchmarking(self.errands), Heap()
        self.engine = engine or Engine()
        self.doctor = Doctor(self, self.engine, self.errands)
        self.run_list = RunList(self.runs)
        self.errands.add(self.engine)
        self.errands.add(self.run_list.job)
        try:
            self.open(reference)
        except WorldloomError:
            self.close()
            raise

    @property
    def snapshot(self) -> Snapshot | None:
        return self.session.snapshot if self.session else None

    @property
    def run(self) -> Run | None:
        """The open run, if any."""
        return self.session.run if self.session else None

    @property
    def playback(self) -> Playback | None:
        return self.spectator.playback

    @property
    def phase(self) -> Phase | None:
        return self.session.phase if self.session else None

    @property
    def is_training(self) -> bool:
        return self.phase in (Phase.STARTING, Phase.TRAINING)

    @property
    def can_steer(self) -> bool:
        """Whether the open run takes edits and changes of stage."""
        return self.is_training or self.phase is Phase.PAUSED

    @property
    def is_exporting(self) -> bool:
        return self.export is not None and not self.export.done

    @property
    def learner_of_pack(self) -> str | None:
        return self.checker.universe.brain.learner if self.checker.universe else None

    @property
    def next_learner(self) -> str:
        """The learner that the next run will use. Empty while the pack has never compiled."""
        return self.setup.algorithm or self.learner_of_pack or ""

    @property
    def demonstrations(self) -> Path:
        """The folder of the open pack's demonstrations."""
        return demonstrations.folder_for(self.runs, self.document.source.name)

    @property
    def watched_universe(self) -> Universe | None:
        return self.session.universe if self.session else self.checker.universe

    @property
    def edits(self) -> Edits | None:
        """How the text, as it last compiled, differs from what the open run trains on. None if it does not."""
        session, run, edited = self.session, self.run, self.checker.universe
        edited = run.as_trained(edited) if run and edited else edited
        if session and edited and edited.hash != session.universe.hash:
            return edits_between(session.universe, edited, session.refusal)
        return None

    def open(self, reference: PackReference | PackSource) -> Run | None:
        """Open a pack or a run, stopping and saving the current run. If `reference` cannot be read, nothing changes."""
        run = super().open(reference)
        self.stop()
        self.setup = replace(self.setup, learner=None, teacher=False, demonstrations=False)
        if run and self.checker.universe:
            self.turn_to(run, self.checker.universe)
        else:
            self.session, self.comparison.chosen = None, []
        self._follow()
        return run

    def turn_to(self, run: Run, universe: Universe) -> Session:
        """Open a run, paused, and leave the text as it is."""
        self.setup = self.setup.like(run)
        return self._begin(universe, run)

    def train(self, steps: int | None = None) -> None:
        """Train on the text as it stands: until paused, or for that many steps."""
        self._live_session().train(steps, self._unapplied())
        if self.playback:
            self.playback.playing = True

    def start_run(self, weights_of: Run | None = None) -> None:
        self._begin(self._compiled(), NewRun(self.runs, self.demonstrations, weights_of)).train()

    def pause(self) -> None:
        if self.session:
            self.session.pause()

    def step(self) -> None:
        self._live_session().step(self._unapplied())
        if self.playback:
            self.playback.step_once()

    def stop(self) -> None:
        if self.session:
            self.session.stop()

    def apply_edits(self) -> None:
        universe = self._compiled()
        if self.session and self.can_steer:
            self.session.apply(universe)

    def force_stage(self, number: int) -> None:
        if not self.session or not self.can_steer:
            raise WorldloomError("A stage can be forced only in a run that this window is training, or has paused.")
        self.session.force_stage(number)

    def hold_stage(self, held: bool) -> None:
        if self.session:
            self.session.hold_stage(held)

    def change_setup(self, **changes: Any) -> None:
        """Change fields of the setup. `NEW_RUN_ONLY_FIELDS` wait for the next run; for any other, the open run is saved
        and resumed."""
        self.setup = replace(self.setup, **changes)
        session, run, was_training = self.session, self.run, self.is_training
        if session and run and self.can_steer and changes.keys() - OF_THE_NEXT_RUN:
            resumed = self._begin(session.universe, run)
            if was_training:
                resumed.train(session.steps_to_go)

    def start_export(self, work: Generator[float, None, None], outcome: Sequel) -> None:
        """Run an export in the background. `work` writes the files and yields the fraction that is done."""
        self.export = self.errands.add(Job(work), outcome)

    def poll(self) -> None:
        super().poll()
        self._heap.poll()
        self._announce([*(self.session.take_notices() if self.session else ()), *self.errands.finish()])
        if self.run:
            self.run_list.include(self.run.path)
        self.comparison.poll(self.run, self.run_list.entries)
        self._follow()

    def close(self) -> bool:
        """Save the run and end every job. Returns False if one that has nothing to lose is still busy."""
        deadline = time.monotonic() + _CLOSING_SECONDS
        self.stop()
        self.run_list.close()
        others: list[Job[Any] | None] = [self.comparison.close(), self.spectator.close()]
        for job in filter(None, others):
            self.errands.add(job)
        saving = [job for job in self.errands.jobs if isinstance(job.latest, Snapshot) and job.latest.progress]
        self.errands.cancel(sparing=saving)
        self.engine.cancel()
        if self.recovery:
            self.recovery.close()
        for job in saving:
            job.wait()
        is_idle = self.errands.abandon(deadline)
        for job in saving:
            if job.error:
                raise job.error
        return is_idle

    def _compiled(self) -> Universe:
        universe = self.checker.check_now(self.document.source).universe
        if universe is None:
            raise WorldloomError("The pack has errors, so it cannot be trained yet.")
        if self.engine.error:
            raise self.engine.error
        return universe

    def _unapplied(self) -> Universe | None:
        return self.checker.universe if self.edits else None

    def _live_session(self) -> Session:
        """Return the open session if it was started with the current setup, or else start a new one."""
        universe, session = self._compiled(), self.session
        if session and session.is_live and self._suits_setup(session):
            return session
        return self._begin(universe, NewRun(self.runs, self.demonstrations))

    def _suits_setup(self, session: Session) -> bool:
        begun = session.setup.like(session.run) if session.run else session.setup
        return begun.beginning(self.learner_of_pack) == self.setup.beginning(self.learner_of_pack)

    def _begin(self, universe: Universe, origin: NewRun | Run) -> Session:
        self.stop()
        earlier = [self.session.job] if self.session else []
        session = self.session = Session(universe, origin, self.setup, self.engine, after=earlier)
        self.log.add(
            f"Opened the run {origin.name}" if isinstance(origin, Run) else f"Started a run of {universe.name}"
        )
        self.errands.add(session.job, lambda: self._farewell(session))
        self._follow()
        return session

    def _farewell(self, session: Session) -> Notice | None:
        self.run_list.look_again()
        snapshot = session.snapshot
        if session is not self.session or not snapshot or not snapshot.progress:
            return None
        reason = "The pack's max_episodes is reached. " if snapshot.finished else ""
        return Notice(f"{reason}The run is saved in {snapshot.path}", folder=snapshot.path)

    def _follow(self) -> None:
        if self.session:
            self.session.pauses_at_stage = self.breakpoints.pause_training
        self.doctor.poll(self.snapshot.lesson if self.snapshot else None, is_training=self.is_training)
        if self.engine.succeeded:
            self.spectator.watch(self.session, self.watched_universe)
