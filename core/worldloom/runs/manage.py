"""List, rename, fork and delete whole runs."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from send2trash import send2trash

from worldloom.errors import WorldloomError
from worldloom.files import move, remove, wrap_io_errors
from worldloom.ownership import (
    CHECKPOINT_FILES,
    CHECKPOINTS,
    DEMONSTRATIONS,
    METRICS,
    RUN_MANIFEST,
    pack_versions,
    refuse_links_in_run,
)
from worldloom.runs.checkpoints import Checkpoint, CheckpointChoice
from worldloom.runs.create import claim_run_folder, mark_created, remove_unfinished_run
from worldloom.runs.demonstrations import demonstration_files
from worldloom.runs.metrics.repair import copy_metrics, refuse_if_damaged
from worldloom.runs.own_files import pack_files
from worldloom.runs.run import Run
from worldloom.runs.storage.lock import writer_lock

_PORTABLE_NAME = re.compile(r'[^\x00-\x1f<>:"/\\|?*]*[^\x00-\x1f<>:"/\\|?*. ]')


def list_runs(
    parent: str | PathLike[str], on_unreadable: Callable[[WorldloomError], object] | None = None
) -> list[Run]:
    """Return the runs directly inside a folder, newest first. `on_unreadable` gets the error of each one skipped."""
    runs = []
    with wrap_io_errors(f"look in {parent}"):
        for manifest in Path(parent).expanduser().glob(f"*/{RUN_MANIFEST}"):
            try:
                runs.append(Run.open(manifest.parent))
            except WorldloomError as error:
                if on_unreadable:
                    on_unreadable(error)
    return sorted(runs, key=lambda run: (run.manifest.created.timestamp(), len(run.name), run.name), reverse=True)


def rename(run: Run, name: str) -> Run:
    """Give a run's folder another name, in the same place."""
    name = name.strip()
    if not _PORTABLE_NAME.fullmatch(name):
        raise WorldloomError("a run's name cannot be empty, end in a dot, or hold any of < > : \" / \\ | ? *")
    target = run.path.with_name(name)
    with wrap_io_errors(f"rename {run.name}"), _excluding_writers(run):
        if target.exists() and not target.samefile(run.path):  # Where case is ignored, a run may change its own.
            raise WorldloomError(f"{target} exists already. Choose another name.")
        move(run.path, target)
    return Run(target, run.manifest)


def trash(run: Run) -> None:
    """Move a run to the system's trash."""
    with wrap_io_errors(f"move {run.name} to the trash"), _excluding_writers(run):
        send2trash(run.path)


def fork(run: Run, checkpoint: Checkpoint | CheckpointChoice, out: str | PathLike[str]) -> Run:
    """Copy a run's history up to a checkpoint into a folder that is new or empty. The run may be training.

    A run whose metrics or packs are damaged is refused, since the fork would not hold that history.
    """
    chosen = checkpoint if isinstance(checkpoint, Checkpoint) else run.checkpoint(checkpoint)
    chosen.load("policy")
    folder = Path(out).expanduser().resolve()
    if folder != run.path and folder.is_relative_to(run.path):
        raise WorldloomError(f"{folder} is inside the run. Put the fork beside it.")
    now = datetime.now(UTC).replace(microsecond=0)
    manifest = run.manifest.model_copy(update={"created": now, "forked_from": (run.name, chosen.steps)})
    with wrap_io_errors(f"fork {run.name} into {folder}"), ExitStack() as on_failure:
        refuse_links_in_run(run.path)
        refuse_if_damaged(run.path / METRICS)
        versions = range(1, chosen.summary.next_version_and_stage[0] + 1)
        for version in versions:
            run.source(version)
        imported = set(pack_versions(run.path, include_imported=True)) - set(run.pack_versions())
        with claim_run_folder(folder):
            on_failure.callback(remove_unfinished_run, folder)
            _copy_history(run, chosen, {*versions, *imported}, folder)
            manifest.write(folder / RUN_MANIFEST)
            mark_created(folder)
        on_failure.pop_all()
    return Run(folder, manifest)


def _copy_history(run: Run, chosen: Checkpoint, versions: set[int], folder: Path) -> None:
    """Copy a run's files up to a checkpoint. Only that one keeps its training part, so the fork resumes there."""

    def copy(file: Path, relative_path: Path | None = None) -> None:
        target = folder / (relative_path or file.relative_to(run.path))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, target)

    for checkpoint in (chosen, *(earlier for earlier in run.checkpoints() if earlier.steps < chosen.steps)):
        relative_path = Path(CHECKPOINTS, str(checkpoint.steps))
        for file in (checkpoint.path / name for name in CHECKPOINT_FILES):
            if checkpoint is chosen or file != checkpoint.file("training"):
                with suppress(FileNotFoundError):
                    copy(file, relative_path / file.name)
        if checkpoint is chosen:
            Checkpoint(folder / relative_path).load("policy")
        elif not checkpoint.path.exists():  # thinned out meanwhile
            remove(folder / relative_path)
    for version in versions:
        for file in pack_files(run.path, version):
            copy(file)
    for file in demonstration_files(run.path / DEMONSTRATIONS):
        copy(file)
    copy_metrics(run.path / METRICS, folder / METRICS, chosen.steps)
    for episode in run.recordings():
        if episode.record.steps <= chosen.steps and all(version in versions for version, _ in episode.record.segments):
            with suppress(FileNotFoundError):  # thinned out meanwhile
                copy(episode.path)


@contextmanager
def _excluding_writers(run: Run) -> Iterator[None]:
    """Refuse a run that is being trained, and keep a writer from starting."""
    with ExitStack() as held:
        held.enter_context(writer_lock(run.path))
        if os.name == "nt":  # Windows moves no folder with an open file in it: neither this lock, nor a writer's.
            held.close()
        yield
