"""Write a run folder, holding the lock that keeps a second writer out."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Self, TypeVar

from worldloom.errors import WorldloomError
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
from worldloom.runs.checkpoints import Checkpoint, Part, Standing, set_aside, tidy, write_checkpoint
from worldloom.runs.demonstrations import SUFFIX, Demonstration
from worldloom.runs.event_files import EventFile
from worldloom.runs.founding import claimed, mark_finished
from worldloom.runs.lock import locked
from worldloom.runs.manifest import Manifest
from worldloom.runs.metrics import MetricLog
from worldloom.runs.packs import store_pack
from worldloom.runs.recordings import EpisodeRecord, drop_recordings, encode_recording, store_recording
from worldloom.runs.records import explained
from worldloom.runs.run import Run
from worldloom.runs.salvage import repair
from worldloom.runs.trees import Arrays, Tree
from worldloom.runs.whereabouts import Whereabouts
from worldloom.universe import PackSource, Universe

T = TypeVar("T")


class RunWriter:
    """The one writer of a run. Every change that it makes is whole or absent, whenever the process dies.

    If the folder is moved meanwhile, the writer follows it.
    """

    def __init__(self, run: Run, *, held: ExitStack | None = None) -> None:
        """Open a run to continue it. `held_lock` holds its lock, if the caller has taken that already."""
        self._run = run
        self._notices: list[str] = []
        self._events: EventFile | None = None
        with held or ExitStack() as opening, explained(f"write to {run.path}"):
            refuse_links_in_run(run.path)
            if held is None:
                opening.enter_context(locked(run.path))
                self._notices += filter(None, [repair(run.path / METRICS)])
            self._whereabouts = opening.enter_context(closing(Whereabouts(run.path)))
            self._was_cut_short = (run.path / WRITER_OPEN).exists()
            tidy(run.path / CHECKPOINTS)
            self._metrics = MetricLog(run.path / METRICS)
            opening.callback(self._metrics.close)
            opening.callback(self._stop_mirroring)
            (run.path / WRITER_OPEN).touch()
            opening.callback(self._sign_off)
            self._held = opening.pop_all()

    @classmethod
    def create(
        cls, path: str | PathLike[str], manifest: Manifest, pack: PackSource, shown: Sequence[Demonstration] = ()
    ) -> Self:
        """Begin a run in a folder that is new or empty."""
        folder = Path(path).expanduser().resolve()
        with explained(f"start a run in {folder}"), ExitStack() as on_failure:
            on_failure.enter_context(claimed(folder))
            writer = cls(Run(folder, manifest), held=on_failure.pop_all())
            on_failure.callback(writer.close)
            writer.add_pack(pack)
            for number, demonstration in enumerate(shown, 1):
                demonstration.write(folder / DEMONSTRATIONS / f"{number}{SUFFIX}")
            manifest.write(folder / RUN_MANIFEST)
            on_failure.pop_all()
        return writer

    @property
    def run(self) -> Run:
        """The run, at the path where its folder is now, or was last seen."""
        with suppress(WorldloomError):
            self._folder()
        return self._run

    @property
    def metrics(self) -> MetricLog:
        self._folder()
        return self._metrics

    def universe(self, version: int | None = None) -> Universe:
        return self.read(lambda run: run.universe(version))

    def read(self, reader: Callable[[Run], T]) -> T:
        """Read the run where it is. If it moves meanwhile, it is read again there."""
        return self._in_folder(lambda _: reader(self._run))

    def take_notices(self) -> list[str]:
        """Return notices of a move, or of what an earlier crash or damage cost, each only once."""
        notices, self._notices = self._notices, []
        return notices

    def add_pack(self, source: PackSource) -> int:
        """Store a new version of the pack, and return its number."""
        version = max(self.run.pack_versions(), default=0) + 1

        def store(folder: Path) -> None:
            with explained(f"store the pack in {folder / RUN_PACKS}"):
                store_pack(folder, version, source)

        self._in_folder(store)
        return version

    def save(self, steps: int, standing: Standing, *, policy: Tree, training: Tree) -> None:
        parts: dict[Part, Tree] = {"policy": policy, "training": training}
        self._in_folder(lambda folder: write_checkpoint(folder / CHECKPOINTS, steps, standing, parts))
        mark_finished(self._folder())

    def record(
        self, subfolder: str, record: EpisodeRecord, stretches: Iterable[Arrays], *, compress: bool
    ) -> Generator[None, None, None]:
        """Store a recording, doing the work of one segment for each `next`."""
        content = yield from encode_recording(record, stretches, compress=compress)
        self._in_folder(lambda folder: store_recording(folder, subfolder, record, content))

    def rewind(self, checkpoint: Checkpoint, metrics_step: int) -> None:
        """Make a checkpoint the end of the run's history. `metrics_step` is the step of its last point."""
        later = [other for other in self.run.checkpoints() if other.steps > checkpoint.steps]
        with explained(f"rewind {self.run.path}"):
            for other in later:
                set_aside(other)
            drop_recordings(self.run.path, checkpoint.steps)
        reached = max([self.metrics.rewind(metrics_step, checkpoint.steps), *(other.steps for other in later)])
        lost = reached - checkpoint.steps
        if lost > 0 or self._was_cut_short:
            cause = "Training was cut short. " if self._was_cut_short else ""
            loss = f"at least {lost:,} steps after that are lost" if lost > 0 else "any steps after that are lost"
            self._notices.append(f"{cause}The run goes on from its checkpoint at step {checkpoint.steps:,}; {loss}.")
            self._was_cut_short = False
        if self._events:
            self.mirror_to_tensorboard()

    def mirror_to_tensorboard(self) -> None:
        """Keep the run's whole history, from now on, in an event file in its folder `tensorboard`."""
        self._stop_mirroring()
        self.metrics.mirror = self._events = EventFile(self.run, self._folder() / TENSORBOARD)

    def close(self) -> None:
        self._held.close()

    def _stop_mirroring(self) -> None:
        if self._events:
            self._events.close()
        self._metrics.mirror = self._events = None

    def _folder(self) -> Path:
        """Return the run's folder, following it if it has moved. Raises WorldloomError if it is gone."""
        if (folder := self._whereabouts.find()) != self._run.path:
            self._run = replace(self._run, path=folder)
            self._metrics.follow(folder / METRICS)
            self._notices.append(f"The run was moved, and goes on in {folder}.")
        return folder

    def _in_folder(self, action: Callable[[Path], T]) -> T:
        """Call `action` with the run's folder, and again if it fails because the folder moved meanwhile."""
        while True:
            folder = self._folder()
            try:
                return action(folder)
            except WorldloomError:
                if self._folder() == folder:
                    raise

    def _sign_off(self) -> None:
        with suppress(WorldloomError):
            (self._folder() / WRITER_OPEN).unlink(missing_ok=True)
