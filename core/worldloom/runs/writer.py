"""Write a run folder, holding the lock that keeps a second writer out."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Self, TypeVar

from worldloom.errors import WorldloomError
from worldloom.files import wrap_io_errors
from worldloom.notices import Notifier
from worldloom.ownership import (
    CHECKPOINTS,
    DEMONSTRATIONS,
    METRICS,
    RUN_MANIFEST,
    RUN_PACKS,
    TENSORBOARD,
    WRITER_OPEN,
    refuse_links_in_run,
)
from worldloom.runs.checkpoints import (
    Checkpoint,
    CheckpointPart,
    CheckpointSummary,
    recover_interrupted_save,
    set_aside,
    write_checkpoint,
)
from worldloom.runs.create import claim_run_folder, mark_created
from worldloom.runs.demonstrations import DEMONSTRATION_SUFFIX, Demonstration
from worldloom.runs.exports.tensorboard_export import TensorBoardWriter
from worldloom.runs.manifest import Manifest
from worldloom.runs.metrics.log import MetricLog
from worldloom.runs.metrics.repair import repair_metrics
from worldloom.runs.recordings import EpisodeRecord, encode_recording, remove_recordings, store_recording
from worldloom.runs.run import Run
from worldloom.runs.storage.folder_tracker import FolderTracker
from worldloom.runs.storage.lock import writer_lock
from worldloom.runs.storage.state_io import Arrays, StateTree
from worldloom.runs.stored_packs import store_pack
from worldloom.universe import PackSource, Universe

T = TypeVar("T")


class RunWriter(Notifier):
    """The one writer of a run. Every change that it makes is whole or absent, whenever the process dies.

    If the folder is moved meanwhile, the writer follows it.
    """

    def __init__(self, run: Run, *, held_lock: ExitStack | None = None) -> None:
        """Open a run to continue it. `held_lock` holds its lock, if the caller has taken that already."""
        self._run = run
        self._tensorboard: TensorBoardWriter | None = None
        with held_lock or ExitStack() as opening, wrap_io_errors(f"write to {run.path}"):
            refuse_links_in_run(run.path)
            if held_lock is None:
                opening.enter_context(writer_lock(run.path))
                self.notify(*filter(None, [repair_metrics(run.path / METRICS)]))
            self._tracker = opening.enter_context(closing(FolderTracker(run.path)))
            self._was_interrupted = (run.path / WRITER_OPEN).exists()
            recover_interrupted_save(run.path / CHECKPOINTS)
            self._metrics = MetricLog(run.path / METRICS)
            opening.callback(self._metrics.close)
            opening.callback(self._stop_mirroring)
            (run.path / WRITER_OPEN).touch()
            opening.callback(self._remove_open_marker)
            self._resources = opening.pop_all()

    @classmethod
    def create(
        cls,
        path: str | PathLike[str],
        manifest: Manifest,
        pack: PackSource,
        demonstrations: Sequence[Demonstration] = (),
    ) -> Self:
        """Begin a run in a folder that is new or empty."""
        folder = Path(path).expanduser().resolve()
        with wrap_io_errors(f"start a run in {folder}"), ExitStack() as on_failure:
            on_failure.enter_context(claim_run_folder(folder))
            writer = cls(Run(folder, manifest), held_lock=on_failure.pop_all())
            on_failure.callback(writer.close)
            writer.add_pack(pack)
            for number, demonstration in enumerate(demonstrations, 1):
                demonstration.write(folder / DEMONSTRATIONS / f"{number}{DEMONSTRATION_SUFFIX}")
            manifest.write(folder / RUN_MANIFEST)
            on_failure.pop_all()
        return writer

    @property
    def run(self) -> Run:
        """The run, at the path where its folder is now, or was last seen."""
        with suppress(WorldloomError):
            self._current_folder()
        return self._run

    @property
    def metrics(self) -> MetricLog:
        self._current_folder()
        return self._metrics

    def universe(self, version: int | None = None) -> Universe:
        return self.read(lambda run: run.universe(version))

    def read(self, reader: Callable[[Run], T]) -> T:
        """Read the run where it is. If it moves meanwhile, it is read again there."""
        return self._retry_if_moved(lambda _: reader(self._run))

    def add_pack(self, source: PackSource) -> int:
        """Store a new version of the pack, and return its number."""
        version = max(self.run.pack_versions(), default=0) + 1

        def store(folder: Path) -> None:
            with wrap_io_errors(f"store the pack in {folder / RUN_PACKS}"):
                store_pack(folder, version, source)

        self._retry_if_moved(store)
        return version

    def save_checkpoint(
        self, steps: int, summary: CheckpointSummary, *, policy: StateTree, training: StateTree
    ) -> None:
        parts: dict[CheckpointPart, StateTree] = {"policy": policy, "training": training}
        self._retry_if_moved(lambda folder: write_checkpoint(folder / CHECKPOINTS, steps, summary, parts))
        mark_created(self._current_folder())

    def save_recording(
        self, subfolder: str, record: EpisodeRecord, segments: Iterable[Arrays], *, compress: bool
    ) -> Generator[None, None, None]:
        """Store a recording, doing the work of one segment for each `next`."""
        content = yield from encode_recording(record, segments, compress=compress)
        self._retry_if_moved(lambda folder: store_recording(folder, subfolder, record, content))

    def rewind(self, checkpoint: Checkpoint, metrics_step: int) -> None:
        """Make a checkpoint the end of the run's history. `metrics_step` is the step of its last point."""
        later = [other for other in self.run.checkpoints() if other.steps > checkpoint.steps]
        with wrap_io_errors(f"rewind {self.run.path}"):
            for other in later:
                set_aside(other)
            remove_recordings(self.run.path, checkpoint.steps)
        reached = max([self.metrics.rewind(metrics_step, checkpoint.steps), *(other.steps for other in later)])
        lost = reached - checkpoint.steps
        if lost > 0 or self._was_interrupted:
            cause = "Training was cut short. " if self._was_interrupted else ""
            loss = f"at least {lost:,} steps after that are lost" if lost > 0 else "any steps after that are lost"
            self.notify(f"{cause}The run goes on from its checkpoint at step {checkpoint.steps:,}; {loss}.")
            self._was_interrupted = False
        if self._tensorboard:
            self.mirror_to_tensorboard()

    def mirror_to_tensorboard(self) -> None:
        """Keep the run's whole history, from now on, in an event file in its folder `tensorboard`."""
        self._stop_mirroring()
        self.metrics.mirror = self._tensorboard = TensorBoardWriter(self.run, self._current_folder() / TENSORBOARD)

    def close(self) -> None:
        self._resources.close()

    def _stop_mirroring(self) -> None:
        if self._tensorboard:
            self._tensorboard.close()
        self._metrics.mirror = self._tensorboard = None

    def _current_folder(self) -> Path:
        """Return the run's folder, following it if it has moved. Raises WorldloomError if it is gone."""
        if (folder := self._tracker.current_path()) != self._run.path:
            self._run = replace(self._run, path=folder)
            self._metrics.reopen_at(folder / METRICS)
            self.notify(f"The run was moved, and goes on in {folder}.")
        return folder

    def _retry_if_moved(self, action: Callable[[Path], T]) -> T:
        """Call `action` with the run's folder, and again if it fails because the folder moved meanwhile."""
        while True:
            folder = self._current_folder()
            try:
                return action(folder)
            except WorldloomError:
                if self._current_folder() == folder:
                    raise

    def _remove_open_marker(self) -> None:
        with suppress(WorldloomError):
            (self._current_folder() / WRITER_OPEN).unlink(missing_ok=True)
