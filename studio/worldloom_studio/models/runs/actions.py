"""Rename, fork, export and delete runs in the background."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import TypeVar

from worldloom import runs
from worldloom.runs import Checkpoint, Run
from worldloom_studio.models.formatting import format_compact
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.runs.comparison import RunComparison
from worldloom_studio.models.runs.run_list import RunList
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.train.session import TrainingSession
from worldloom_studio.models.workspace.folders import unique_path

T = TypeVar("T")


class RunActions:
    """Changes runs on disk, and keeps the open run, the list and the comparison in step."""

    def __init__(self, jobs: JobManager, training: TrainingModel, run_list: RunList, comparison: RunComparison) -> None:
        self._jobs, self._training, self._run_list, self._comparison = jobs, training, run_list, comparison

    def rename(self, run: Run, name: str) -> None:
        """Rename a run. A folder cannot move under its writer, so the open run is saved first and then resumed."""
        was_training = self._training.is_training
        session = self._stop_if_open(run)

        def reopen(run: Run) -> None:
            self._run_list.include(run.path)
            if session and session is self._training.session:
                resumed = self._training.open_run(run, session.universe)
                if was_training:
                    resumed.train(session.remaining_steps)

        def on_success(renamed: Run) -> Notice:
            self._comparison.on_run_renamed(run.path, renamed.path)
            reopen(renamed)
            return Notice(f"{run.name} is now called {renamed.name}", folder=renamed.path)

        self._run_in_background(
            lambda: runs.rename(run, name), on_success, after=session, on_failure=lambda: reopen(run)
        )

    def trash(self, run: Run) -> None:
        session = self._stop_if_open(run)

        def on_success(_: None) -> Notice:
            if session and session is self._training.session:
                self._training.session = None
            return Notice(f"{run.name} is in the trash")

        self._run_in_background(lambda: runs.trash(run), on_success, after=session)

    def fork(self, run: Run, checkpoint: Checkpoint, on_forked: Callable[[Run], None]) -> None:
        """Copy a run from one of its checkpoints, and pass the new run to `on_forked`."""
        out = unique_path(
            self._training.runs_dir, f"{run.name}-from-{format_compact(checkpoint.steps).replace('.', '_')}"
        )

        def copy() -> tuple[Run, bool]:
            forked = runs.fork(run, checkpoint, out)
            return forked, forked.checkpoint().has_intact_training_state

        def on_success(result: tuple[Run, bool]) -> Notice:
            forked, is_exact = result
            on_forked(forked)
            start = "exactly as it stood" if is_exact else "with its weights"
            return Notice(
                f"{forked.name} continues {run.name} from step {checkpoint.steps:,}, {start}", folder=forked.path
            )

        self._run_in_background(copy, on_success)

    def export_csv(self, run: Run, path: Path) -> None:
        saved = Notice(f"Every point of {run.name} is saved in {path}", folder=path.parent)
        self._run_in_background(lambda: runs.write_csv(run, path), lambda _: saved)

    def _stop_if_open(self, run: Run) -> TrainingSession | None:
        """If `run` is the open run, stop it and return its session."""
        if self._training.run is None or self._training.run.path != run.path:
            return None
        self._training.stop()
        return self._training.session

    def _run_in_background(
        self,
        action: Callable[[], T],
        on_success: Callable[[T], Notice],
        after: TrainingSession | None = None,
        on_failure: Callable[[], None] | None = None,
    ) -> None:
        results: list[T] = []

        def work() -> Generator[None, None, None]:
            if after:
                after.job.wait()
            results.append(action())
            self._run_list.refresh()
            yield

        self._jobs.add(Job(work()), lambda: on_success(*results), on_failure)
