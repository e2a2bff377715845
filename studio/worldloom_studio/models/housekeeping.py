"""Rename, fork, export and delete runs in the background."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import TypeVar

from worldloom import runs
from worldloom.runs import Checkpoint, Run
from worldloom_studio.models.folders import free_path
from worldloom_studio.models.job import Job
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.session import Session
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.wording import compact

T = TypeVar("T")


def rename(studio: Studio, run: Run, name: str) -> None:
    """Rename a run. A folder cannot move under its writer, so the open run is saved first and resumed afterwards."""
    was_training = studio.is_training
    session = _released(studio, run)

    def reopen(run: Run) -> None:
        studio.run_list.include(run.path)
        if session and session is studio.session:
            resumed = studio.turn_to(run, session.universe)
            if was_training:
                resumed.train(session.steps_to_go)

    def announce(renamed: Run) -> Notice:
        studio.comparison.follow_rename(run.path, renamed.path)
        reopen(renamed)
        return Notice(f"{run.name} is now called {renamed.name}", folder=renamed.path)

    _in_background(studio, lambda: runs.rename(run, name), announce, after=session, on_failure=lambda: reopen(run))


def trash(studio: Studio, run: Run) -> None:
    session = _released(studio, run)

    def announce(_: None) -> Notice:
        if session and session is studio.session:
            studio.session = None
        return Notice(f"{run.name} is in the trash")

    _in_background(studio, lambda: runs.trash(run), announce, after=session)


def fork(studio: Studio, run: Run, checkpoint: Checkpoint, show: Callable[[Run], None]) -> None:
    """Copy a run from one of its checkpoints, and pass the new run to `on_forked`."""
    out = free_path(studio.runs, f"{run.name}-from-{compact(checkpoint.steps).replace('.', '_')}")

    def copy() -> tuple[Run, bool]:
        forked = runs.fork(run, checkpoint, out)
        return forked, forked.checkpoint().resumes_exactly

    def announce(result: tuple[Run, bool]) -> Notice:
        forked, is_exact = result
        show(forked)
        start = "exactly as it stood" if is_exact else "with its weights"
        return Notice(f"{forked.name} continues {run.name} from step {checkpoint.steps:,}, {start}", folder=forked.path)

    _in_background(studio, copy, announce)


def export_csv(studio: Studio, run: Run, path: Path) -> None:
    saved = Notice(f"Every point of {run.name} is saved in {path}", folder=path.parent)
    _in_background(studio, lambda: runs.write_csv(run, path), lambda _: saved)


def _released(studio: Studio, run: Run) -> Session | None:
    """If `run` is the open run, stop it and return its session."""
    if studio.run is None or studio.run.path != run.path:
        return None
    studio.stop()
    return studio.session


def _in_background(
    studio: Studio,
    action: Callable[[], T],
    announce: Callable[[T], Notice],
    after: Session | None = None,
    on_failure: Callable[[], None] | None = None,
) -> None:
    results: list[T] = []

    def work() -> Generator[None, None, None]:
        if after:
            after.job.wait()
        results.append(action())
        studio.run_list.look_again()
        yield

    studio.errands.add(Job(work()), lambda: announce(*results), on_failure)
