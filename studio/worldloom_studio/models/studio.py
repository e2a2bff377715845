"""Create the models of one window, connect them, and keep them up to date."""

import time
from pathlib import Path
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.universe import PackReference, PackSource
from worldloom_studio.models.benchmark.model import BenchmarkModel
from worldloom_studio.models.camera import SharedCamera
from worldloom_studio.models.film.video_export import VideoExport
from worldloom_studio.models.inspect.breakpoints import Breakpoints
from worldloom_studio.models.inspect.deaths import DeathsModel
from worldloom_studio.models.inspect.elo import EloModel
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.inspect.termination import TerminationModel
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.heap_trimmer import HeapTrimmer
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.record.actions import RecordingActions
from worldloom_studio.models.record.recording_list import RecordingList
from worldloom_studio.models.runs.actions import RunActions
from worldloom_studio.models.runs.comparison import RunComparison
from worldloom_studio.models.runs.learning_charts import LearningCharts
from worldloom_studio.models.runs.run_list import RunList
from worldloom_studio.models.town.doctor.model import DoctorModel
from worldloom_studio.models.train.live_preview import LivePreview
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.train.snapshot import RunSnapshot
from worldloom_studio.models.workspace.folders import runs_folder
from worldloom_studio.models.workspace.workspace import Workspace

_CLOSE_TIMEOUT_SECONDS = 1.2


class Studio:
    """All the models of one window. Only the shell holds it; a view or a model is given the models that it uses.

    It is used from one thread, which calls `poll` often. Whatever takes long is a `Job`.
    """

    def __init__(
        self,
        reference: PackReference | PackSource,
        runs_dir: Path | None = None,
        engine: EngineLoader | None = None,
        settings_dir: Path | None = None,
    ) -> None:
        """Preferences and the copy of unsaved edits are kept in `settings_dir`; with None, they are not stored."""
        workspace = self.workspace = Workspace(settings_dir)
        jobs = self.jobs = JobManager()
        self.engine, self._heap_trimmer = engine or EngineLoader(), HeapTrimmer()
        self.live_preview, self.shared_camera = LivePreview(), SharedCamera()
        training = self.training = TrainingModel(
            workspace, self.engine, jobs, self.live_preview, runs_dir or runs_folder()
        )
        self.doctor = DoctorModel(workspace, self.engine, jobs)
        self.run_list, self.comparison = RunList(training.runs_dir), RunComparison()
        self.run_actions = RunActions(jobs, training, self.run_list, self.comparison)
        self.learning_charts = LearningCharts(workspace, training, self.live_preview, self.comparison, self.doctor)
        self.inspection, self.breakpoints = InspectionModel(jobs), Breakpoints()
        self.termination, self.deaths = TerminationModel(self.inspection, jobs), DeathsModel(jobs)
        self.elo, self.recordings = EloModel(jobs), RecordingList(jobs)
        self.recording_actions = RecordingActions(jobs, training, self.live_preview, self.inspection, self.recordings)
        self.video_export, self.benchmarks = VideoExport(jobs), BenchmarkModel(jobs)

        workspace.open_listeners += [training.on_pack_opened, self._on_pack_opened]
        training.start_listeners.append(self._sync_models)
        training.end_listeners.append(self.run_list.refresh)
        jobs.add(self.engine)
        jobs.add(self.run_list.job)
        try:
            workspace.open(reference)
        except WorldloomError:
            self.close()
            raise

    @property
    def models(self) -> list[object]:
        """The models that a view may name in its constructor: every public attribute."""
        return [model for name, model in vars(self).items() if not name.startswith("_")]

    def poll(self) -> None:
        self.workspace.poll()
        self._heap_trimmer.poll()
        session = self.training.session
        self.workspace.show_notices([*(session.take_notices() if session else ()), *self.jobs.collect_finished()])
        if run := self.training.run:
            self.run_list.include(run.path)
        self.comparison.poll(run, self.run_list.entries)
        self._sync_models()

    def close(self) -> bool:
        """Save the run and end every job. Returns False if one that has nothing to lose is still busy."""
        deadline = time.monotonic() + _CLOSE_TIMEOUT_SECONDS
        self.training.stop()
        self.run_list.close()
        others: list[Job[Any] | None] = [self.comparison.close(), self.live_preview.close()]
        for job in filter(None, others):
            self.jobs.add(job)
        saving = [job for job in self.jobs.pending if isinstance(job.latest, RunSnapshot) and job.latest.progress]
        self.jobs.cancel_all(exclude=saving)
        self.engine.cancel()
        if self.workspace.recovery:
            self.workspace.recovery.close()
        for job in saving:
            job.wait()
        is_idle = self.jobs.join_all(deadline)
        for job in saving:
            if job.error:
                raise job.error
        return is_idle

    def _on_pack_opened(self, _: object) -> None:
        if not self.training.session:
            self.comparison.selected = []
        self._sync_models()

    def _sync_models(self) -> None:
        training = self.training
        session, snapshot = training.session, training.snapshot
        if session:
            session.pauses_on_stage_change = self.breakpoints.pauses_training
        self.doctor.poll(snapshot.active_stage if snapshot else None, is_training=training.is_training)
        if self.engine.succeeded:
            self.live_preview.sync(session, training.shown_universe)
