"""The open run: start, pause, step and stop its training, and carry edits of the pack into it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom.universe import Universe
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.play import demonstrations
from worldloom_studio.models.train.live_preview import LivePreview
from worldloom_studio.models.train.pending_edits import PendingEdits, edits_between
from worldloom_studio.models.train.session import SessionPhase, TrainingSession
from worldloom_studio.models.train.setup import NEW_RUN_ONLY_FIELDS, NewRun, RunSetup
from worldloom_studio.models.train.snapshot import RunSnapshot
from worldloom_studio.models.workspace.workspace import Workspace


class TrainingModel:
    """The window's open run, if any, and the setup of the next."""

    def __init__(
        self, workspace: Workspace, engine: EngineLoader, jobs: JobManager, live_preview: LivePreview, runs_dir: Path
    ) -> None:
        self._workspace, self._engine, self._jobs, self._live_preview = workspace, engine, jobs, live_preview
        self.runs_dir = runs_dir
        """The folder in which new runs are created."""
        self.setup = RunSetup()
        self.train_for_steps = 100_000
        """The steps to train for when the user asks for a fixed number."""
        self.session: TrainingSession | None = None
        self.start_listeners: list[Callable[[], object]] = []
        """Called when a session has started."""
        self.end_listeners: list[Callable[[], object]] = []
        """Called when a session has ended and its run is saved."""

    @property
    def snapshot(self) -> RunSnapshot | None:
        return self.session.snapshot if self.session else None

    @property
    def run(self) -> Run | None:
        """The open run, if any."""
        return self.session.run if self.session else None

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
    def pack_learner(self) -> str | None:
        return self._workspace.checker.universe.brain.learner if self._workspace.checker.universe else None

    @property
    def next_learner(self) -> str:
        """The learner that the next run will use. Empty while the pack has never compiled."""
        return self.setup.algorithm or self.pack_learner or ""

    @property
    def demonstrations_dir(self) -> Path:
        """The folder of the open pack's demonstrations."""
        return demonstrations.folder_for(self.runs_dir, self._workspace.document.source.name)

    @property
    def shown_universe(self) -> Universe | None:
        return self.session.universe if self.session else self._workspace.checker.universe

    @property
    def pending_edits(self) -> PendingEdits | None:
        """How the text, as it last compiled, differs from what the open run trains on. None if it does not."""
        session, run, edited = self.session, self.run, self._workspace.checker.universe
        edited = run.with_added_inputs(edited) if run and edited else edited
        if session and edited and edited.hash != session.universe.hash:
            return edits_between(session.universe, edited, session.rejected_edit)
        return None

    def on_pack_opened(self, run: Run | None) -> None:
        """Stop and save the open run, and open `run` if the new pack is that of a run."""
        self.stop()
        self.setup = replace(self.setup, learner=None, teacher=False, demonstrations=False)
        if run and self._workspace.checker.universe:
            self.open_run(run, self._workspace.checker.universe)
        else:
            self.session = None

    def open_run(self, run: Run, universe: Universe) -> TrainingSession:
        """Open a run, paused, and leave the text as it is."""
        self.setup = self.setup.matching_run(run)
        return self._start_session(universe, run)

    def train(self, steps: int | None = None) -> None:
        """Train on the text as it stands: until paused, or for that many steps."""
        self._live_session().train(steps, self._edited_universe())
        if playback := self._live_preview.playback:
            playback.playing = True

    def start_run(self, init_from: Run | None = None) -> None:
        self._start_session(
            self._compiled_universe(), NewRun(self.runs_dir, self.demonstrations_dir, init_from)
        ).train()

    def pause(self) -> None:
        if self.session:
            self.session.pause()

    def step(self) -> None:
        self._live_session().step(self._edited_universe())
        if playback := self._live_preview.playback:
            playback.step_once()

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

    def _compiled_universe(self) -> Universe:
        universe = self._workspace.checker.check_now(self._workspace.document.source).universe
        if universe is None:
            raise WorldloomError("The pack has errors, so it cannot be trained yet.")
        if self._engine.error:
            raise self._engine.error
        return universe

    def _edited_universe(self) -> Universe | None:
        return self._workspace.checker.universe if self.pending_edits else None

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
        session = self.session = TrainingSession(universe, origin, self.setup, self._engine, after=earlier)
        self._workspace.log.add(
            f"Opened the run {origin.name}" if isinstance(origin, Run) else f"Started a run of {universe.name}"
        )
        self._jobs.add(session.job, lambda: self._on_session_ended(session))
        for notify in self.start_listeners:
            notify()
        return session

    def _on_session_ended(self, session: TrainingSession) -> Notice | None:
        for notify in self.end_listeners:
            notify()
        snapshot = session.snapshot
        if session is not self.session or not snapshot or not snapshot.progress:
            return None
        reason = "The pack's max_episodes is reached. " if snapshot.finished else ""
        return Notice(f"{reason}The run is saved in {snapshot.path}", folder=snapshot.path)
