"""Rename, fork, export and delete runs in the background."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import TypeVar

from worldloom import runs
from worldloom.runs import Checkpoint, Run
from worldloom_studio.models.formatting import format_compact
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.train.session import TrainingSession
from worldloom_studio.models.workspace.folders import unique_path

T = TypeVar("T")


def rename(studio: Studio, run: Run, name: str) -> None:
    """Rename a run. A folder cannot move under its writer, so the open run is saved first and resumed afterwards."""
    was_training = studio.is_training
    session = _stop_if_open(studio, run)

    def reopen(run: Run) -> None:
        studio.run_list.include(run.path)
        if session and session is studio.session:
            resumed = studio.open_run(run, session.universe)
            if was_training:
                resumed.train(session.remaining_steps)

    def on_success(renamed: Run) -> Notice:
        studio.comparison.on_run_renamed(run.path, renamed.path)
        reopen(renamed)
        return Notice(f"{run.name} is now called {renamed.name}", folder=renamed.path)

    _run_in_background(
        studio, lambda: runs.rename(run, name), on_success, after=session, on_failure=lambda: reopen(run)
    )


def trash(studio: Studio, run: Run) -> None:
    session = _stop_if_open(studio, run)

    def on_success(_: None) -> Notice:
        if session and session is studio.session:
            studio.session = None
        return Notice(f"{run.name} is in the trash")

    _run_in_background(studio, lambda: runs.trash(run), on_success, after=session)


def fork(studio: Studio, run: Run, checkpoint: Checkpoint, on_forked: Callable[[Run], None]) -> None:
    """Copy a run from one of its checkpoints, and pass the new run to `on_forked`."""
    out = unique_path(studio.runs_dir, f"{run.name}-from-{format_compact(checkpoint.steps).replace('.', '_')}")

    def copy() -> tuple[Run, bool]:
        forked = runs.fork(run, checkpoint, out)
        return forked, forked.checkpoint().resumes_exactly

    def on_success(result: tuple[Run, bool]) -> Notice:
        forked, is_exact = result
        on_forked(forked)
        start = "exactly as it stood" if is_exact else "with its weights"
        return Notice(f"{forked.name} continues {run.name} from step {checkpoint.steps:,}, {start}", folder=forked.path)

    _run_in_background(studio, copy, on_success)


def export_csv(studio: Studio, run: Run, path: Path) -> None:
    saved = Notice(f"Every point of {run.name} is saved in {path}", folder=path.parent)
    _run_in_background(studio, lambda: runs.write_csv(run, path), lambda _: saved)


def _stop_if_open(studio: Studio, run: Run) -> TrainingSession | None:
    """If `run` is the open run, stop it and return its session."""
    if studio.run is None or studio.run.path != run.path:
        return None
    studio.stop()
    return studio.session


def _run_in_background(
    studio: Studio,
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
        studio.run_list.refresh()
        yield

    studio.jobs.add(Job(work()), lambda: on_success(*results), on_failure)
