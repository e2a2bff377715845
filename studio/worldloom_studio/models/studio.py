"""The window's root model: the workspace, the open run, and the models and jobs around them."""

import time
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom.universe import PackReference, PackSource, Universe
from worldloom_studio.models.benchmark.model import BenchmarkModel
from worldloom_studio.models.inspect.breakpoints import Breakpoints
from worldloom_studio.models.inspect.deaths import DeathsModel
from worldloom_studio.models.inspect.elo import EloModel
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.inspect.termination import TerminationModel
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.heap_trimmer import HeapTrimmer
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import Callback, JobManager
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.play import demonstrations
from worldloom_studio.models.ragdoll.camera import SharedCamera
from worldloom_studio.models.record.recording_list import RecordingList
from worldloom_studio.models.runs.comparison import RunComparison
from worldloom_studio.models.runs.run_list import RunList
from worldloom_studio.models.town.doctor.model import DoctorModel
from worldloom_studio.models.train.live_preview import LivePreview
from worldloom_studio.models.train.pending_edits import PendingEdits, edits_between
from worldloom_studio.models.train.playback import LivePlayback
from worldloom_studio.models.train.session import SessionPhase, TrainingSession
from worldloom_studio.models.train.setup import NEW_RUN_ONLY_FIELDS, NewRun, RunSetup
from worldloom_studio.models.train.snapshot import RunSnapshot
from worldloom_studio.models.workspace.folders import runs_folder
from worldloom_studio.models.workspace.workspace import Workspace

_CLOSE_TIMEOUT_SECONDS = 1.2


class Studio(Workspace):
    """The state of one window. It is used from one thread, which calls `poll` often; whatever takes long is a `Job`."""

    def __init__(
        self,
        reference: PackReference | PackSource,
        runs_dir: Path | None = None,
        engine: EngineLoader | None = None,
        settings_dir: Path | None = None,
    ) -> None:
        """Preferences and the copy of unsaved edits are kept in `settings_dir`; with None, they are not stored."""
        super().__init__(settings_dir)
        self.runs_dir = runs_dir or runs_folder()
        """The folder in which new runs are created."""
        self.setup = RunSetup()
        self.train_for_steps = 100_000
        """The steps to train for when the user asks for a fixed number."""
        self.session: TrainingSession | None = None
        self.export_job: Job[float] | None = None
        self.live_preview, self.comparison, self.jobs = LivePreview(), RunComparison(), JobManager()
        self.inspection = InspectionModel(self.jobs)
        self.termination, self.deaths = TerminationModel(self.inspection, self.jobs), DeathsModel(self.jobs)
        self.breakpoints, self.elo = Breakpoints(), EloModel(self.jobs)
        self.recordings, self.shared_camera = RecordingList(self.jobs), SharedCamera()
        self.benchmarks, self._heap_trimmer = BenchmarkModel(self.jobs), HeapTrimmer()
        self.engine = engine or EngineLoader()
        self.doctor = DoctorModel(self, self.engine, self.jobs)
        self.run_list = RunList(self.runs_dir)
        self.jobs.add(self.engine)
        self.jobs.add(self.run_list.job)
        try:
            self.open(reference)
        except WorldloomError:
            self.close()
            raise

    @property
    def snapshot(self) -> RunSnapshot | None:
        return self.session.snapshot if self.session else None

    @property
    def run(self) -> Run | None:
        """The open run, if any."""
        return self.session.run if self.session else None

    @property
    def playback(self) -> LivePlayback | None:
        return self.live_preview.playback

    @property
    def phase(self) -> SessionPhase | None:
        return self.session.phase if self.session else None

    @property
    def is_training(self) -> bool:
        return self.phase in (SessionPhase.STARTING, SessionPhase.TRAINING)

    @property
    def can_control_run(self) -> bool:
        """Whether the open run takes edits and changes of stage."""
        return self.is_training or self.phase is SessionPhase.PAUSED

    @property
    def is_exporting(self) -> bool:
        return self.export_job is not None and not self.export_job.done

    @property
    def pack_learner(self) -> str | None:
        return self.checker.universe.brain.learner if self.checker.universe else None

    @property
    def next_learner(self) -> str:
        """The learner that the next run will use. Empty while the pack has never compiled."""
        return self.setup.algorithm or self.pack_learner or ""

    @property
    def demonstrations_dir(self) -> Path:
        """The folder of the open pack's demonstrations."""
        return demonstrations.folder_for(self.runs_dir, self.document.source.name)

    @property
    def shown_universe(self) -> Universe | None:
        return self.session.universe if self.session else self.checker.universe

    @property
    def pending_edits(self) -> PendingEdits | None:
        """How the text, as it last compiled, differs from what the open run trains on. None if it does not."""
        session, run, edited = self.session, self.run, self.checker.universe
        edited = run.with_added_inputs(edited) if run and edited else edited
        if session and edited and edited.hash != session.universe.hash:
            return edits_between(session.universe, edited, session.rejected_edit)
        return None

    def open(self, reference: PackReference | PackSource) -> Run | None:
        """Open a pack or a run, stopping and saving the current run. If `reference` cannot be read, nothing changes."""
        run = super().open(reference)
        self.stop()
        self.setup = replace(self.setup, learner=None, teacher=False, demonstrations=False)
        if run and self.checker.universe:
            self.open_run(run, self.checker.universe)
        else:
            self.session, self.comparison.selected = None, []
        self._sync_models()
        return run

    def open_run(self, run: Run, universe: Universe) -> TrainingSession:
        """Open a run, paused, and leave the text as it is."""
        self.setup = self.setup.matching_run(run)
        return self._start_session(universe, run)

    def train(self, steps: int | None = None) -> None:
        """Train on the text as it stands: until paused, or for that many steps."""
        self._live_session().train(steps, self._edited_universe())
        if self.playback:
            self.playback.playing = True

    def start_run(self, init_from: Run | None = None) -> None:
        self._start_session(
            self._compiled_universe(), NewRun(self.runs_dir, self.demonstrations_dir, init_from)
        ).train()

    def pause(self) -> None:
        if self.session:
            self.session.pause()

    def step(self) -> None:
        self._live_session().step(self._edited_universe())
        if self.playback:
            self.playback.step_once()

    def stop(self) -> None:
        if self.session:
            self.session.stop()

    def apply_edits(self) -> None:
        universe = self._compiled_universe()
        if self.session and self.can_control_run:
            self.session.apply(universe)

    def force_stage(self, number: int) -> None:
        if not self.session or not self.can_control_run:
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
        if session and run and self.can_control_run and changes.keys() - NEW_RUN_ONLY_FIELDS:
            resumed = self._start_session(session.universe, run)
            if was_training:
                resumed.train(session.remaining_steps)

    def start_export(self, work: Generator[float, None, None], on_success: Callback) -> None:
        """Run an export in the background. `work` writes the files and yields the fraction that is done."""
        self.export_job = self.jobs.add(Job(work), on_success)

    def poll(self) -> None:
        super().poll()
        self._heap_trimmer.poll()
        self._show_notices([*(self.session.take_notices() if self.session else ()), *self.jobs.collect_finished()])
        if self.run:
            self.run_list.include(self.run.path)
        self.comparison.poll(self.run, self.run_list.entries)
        self._sync_models()

    def close(self) -> bool:
        """Save the run and end every job. Returns False if one that has nothing to lose is still busy."""
        deadline = time.monotonic() + _CLOSE_TIMEOUT_SECONDS
        self.stop()
        self.run_list.close()
        others: list[Job[Any] | None] = [self.comparison.close(), self.live_preview.close()]
        for job in filter(None, others):
            self.jobs.add(job)
        saving = [job for job in self.jobs.pending if isinstance(job.latest, RunSnapshot) and job.latest.progress]
        self.jobs.cancel_all(exclude=saving)
        self.engine.cancel()
        if self.recovery:
            self.recovery.close()
        for job in saving:
            job.wait()
        is_idle = self.jobs.join_all(deadline)
        for job in saving:
            if job.error:
                raise job.error
        return is_idle

    def _compiled_universe(self) -> Universe:
        universe = self.checker.check_now(self.document.source).universe
        if universe is None:
            raise WorldloomError("The pack has errors, so it cannot be trained yet.")
        if self.engine.error:
            raise self.engine.error
        return universe

    def _edited_universe(self) -> Universe | None:
        return self.checker.universe if self.pending_edits else None

    def _live_session(self) -> TrainingSession:
        """Return the open session if it was started with the current setup, or else start a new one."""
        universe, session = self._compiled_universe(), self.session
        if session and session.is_live and self._matches_setup(session):
            return session
        return self._start_session(universe, NewRun(self.runs_dir, self.demonstrations_dir))

    def _matches_setup(self, session: TrainingSession) -> bool:
        session_setup = session.setup.matching_run(session.run) if session.run else session.setup
        return session_setup.start_key(self.pack_learner) == self.setup.start_key(self.pack_learner)

    def _start_session(self, universe: Universe, origin: NewRun | Run) -> TrainingSession:
        self.stop()
        earlier = [self.session.job] if self.session else []
        session = self.session = TrainingSession(universe, origin, self.setup, self.engine, after=earlier)
        self.log.add(
            f"Opened the run {origin.name}" if isinstance(origin, Run) else f"Started a run of {universe.name}"
        )
        self.jobs.add(session.job, lambda: self._on_session_ended(session))
        self._sync_models()
        return session

    def _on_session_ended(self, session: TrainingSession) -> Notice | None:
        self.run_list.refresh()
        snapshot = session.snapshot
        if session is not self.session or not snapshot or not snapshot.progress:
            return None
        reason = "The pack's max_episodes is reached. " if snapshot.finished else ""
        return Notice(f"{reason}The run is saved in {snapshot.path}", folder=snapshot.path)

    def _sync_models(self) -> None:
        if self.session:
            self.session.pauses_on_stage_change = self.breakpoints.pauses_training
        self.doctor.poll(self.snapshot.active_stage if self.snapshot else None, is_training=self.is_training)
        if self.engine.succeeded:
            self.live_preview.sync(self.session, self.shown_universe)
