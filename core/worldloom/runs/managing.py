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
from worldloom.runs.checkpoints import Checkpoint, CheckpointChoice
from worldloom.runs.demonstrations import DEMONSTRATIONS
from worldloom.runs.founding import claimed, mark_finished
from worldloom.runs.lock import locked
from worldloom.runs.records import explained
from worldloom.runs.run import CHECKPOINTS, METRICS, Run
from worldloom.runs.salvage import copy_metrics
from worldloom.universe.source import RUN_MANIFEST, RUN_PACKS

_PORTABLE_NAME = re.compile(r'[^\x00-\x1f<>:"/\\|?*]*[^\x00-\x1f<>:"/\\|?*. ]')


def list_runs(
    parent: str | PathLike[str], on_unreadable: Callable[[WorldloomError], object] | None = None
) -> list[Run]:
    """The runs directly inside a folder, newest first. `on_unreadable` hears of each that is left out."""
    runs = []
    with explained(f"look in {parent}"):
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
    with explained(f"rename {run.name}"), _undisturbed(run):
        if target.exists() and not target.samefile(run.path):  # Where case is ignored, a run may change its own.
            raise WorldloomError(f"{target} exists already. Choose another name.")
        run.path.rename(target)
    return Run(target, run.manifest)


def trash(run: Run) -> None:
    """Move a run to the system's trash."""
    with explained(f"move {run.name} to the trash"), _undisturbed(run):
        send2trash(run.path)


def fork(run: Run, checkpoint: Checkpoint | CheckpointChoice, out: str | PathLike[str]) -> Run:
    """Copy a run's history up to a checkpoint into a folder that is new or empty. The run may be training."""
    chosen = checkpoint if isinstance(checkpoint, Checkpoint) else run.checkpoint(checkpoint)
    chosen.load("policy")
    folder = Path(out).expanduser().resolve()
    if folder != run.path and folder.is_relative_to(run.path):
        raise WorldloomError(f"{folder} is inside the run. Put the fork beside it.")
    now = datetime.now(UTC).replace(microsecond=0)
    manifest = run.manifest.model_copy(update={"created": now, "forked_from": (run.name, chosen.steps)})
    with explained(f"fork {run.name} into {folder}", shutil.Error), claimed(folder):
        _copy_checkpoints(run, chosen, folder / CHECKPOINTS)
        for version in run.pack_versions():
            if version <= chosen.standing.goes_on_in[0]:
                shutil.copytree(run.path / RUN_PACKS / str(version), folder / RUN_PACKS / str(version))
        if (run.path / DEMONSTRATIONS).is_dir():
            shutil.copytree(run.path / DEMONSTRATIONS, folder / DEMONSTRATIONS)
        copy_metrics(run.path / METRICS, folder / METRICS, chosen.steps)
        for episode in run.recordings():
            has_packs = all(version <= chosen.standing.pack_version for version, _ in episode.record.stretches)
            if episode.record.steps <= chosen.steps and has_packs:
                copy = folder / episode.path.relative_to(run.path)
                copy.parent.mkdir(parents=True, exist_ok=True)
                with suppress(FileNotFoundError):  # thinned out meanwhile
                    shutil.copyfile(episode.path, copy)
        manifest.write(folder / RUN_MANIFEST)
        mark_finished(folder)
    return Run(folder, manifest)


def _copy_checkpoints(run: Run, chosen: Checkpoint, folder: Path) -> None:
    """Only the chosen one keeps its training part, so that the fork can go on from nowhere else."""
    shutil.copytree(chosen.path, folder / str(chosen.steps))
    for earlier in run.checkpoints():
        if earlier.steps < chosen.steps:
            copy = folder / str(earlier.steps)
            try:
                shutil.copytree(earlier.path, copy, ignore=shutil.ignore_patterns(earlier.file("training").name))
            except OSError:
                if earlier.path.exists():
                    raise
                shutil.rmtree(copy, ignore_errors=True)  # thinned out meanwhile


@contextmanager
def _undisturbed(run: Run) -> Iterator[None]:
    """Refuse a run that is being trained, and keep a writer from starting."""
    with ExitStack() as held:
        held.enter_context(locked(run.path))
        if os.name == "nt":  # Windows moves no folder with an open file in it: neither this lock, nor a writer's.
            held.close()
        yield
