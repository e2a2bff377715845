"""Write a run folder, holding the lock that keeps a second writer out."""

from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from worldloom.errors import WorldloomError
from worldloom.runs.checkpoints import Tree, write_checkpoint
from worldloom.runs.manifest import Manifest
from worldloom.runs.metrics import MetricLog
from worldloom.runs.records import explained
from worldloom.runs.run import CHECKPOINTS, METRICS, Run
from worldloom.universe import PackSource
from worldloom.universe.source import RUN_MANIFEST, RUN_PACKS

_LOCK = "writer.lock"


class RunWriter:
    """The one writer of a run. The system frees its lock if the process dies."""

    def __init__(self, run: Run) -> None:
        self.run = run
        with ExitStack() as held, explained(f"write to {run.path}"):
            try:
                held.enter_context(FileLock(run.path / _LOCK, timeout=0, thread_local=False))
            except Timeout:
                raise WorldloomError(f"{run.path} is being trained already. Stop that training first.") from None
            self.metrics = MetricLog(run.path / METRICS)
            held.callback(self.metrics.close)
            self._held = held.pop_all()

    @classmethod
    def create(cls, path: str | PathLike[str], manifest: Manifest, pack: PackSource) -> Self:
        """Begin a run in a folder that is new or empty."""
        folder = Path(path).expanduser().resolve()
        with explained(f"start a run in {folder}"), ExitStack() as on_failure:
            _refuse_if_taken(folder)
            (folder / RUN_PACKS).mkdir(parents=True)  # Of two processes that race for the folder, one fails here.
            pack.write(folder / RUN_PACKS / "1")
            writer = cls(Run(folder, manifest))
            on_failure.callback(writer.close)
            manifest.write(folder / RUN_MANIFEST)
            on_failure.pop_all()
        return writer

    def save(self, steps: int, score: float | None, *, policy: Tree, training: Tree) -> None:
        write_checkpoint(self.run.path / CHECKPOINTS, steps, score, {"policy": policy, "training": training})

    def close(self) -> None:
        self._held.close()


def _refuse_if_taken(folder: Path) -> None:
    if (folder / RUN_MANIFEST).exists():
        raise WorldloomError(
            f"{folder} already holds a run. Choose another folder, or continue it with `worldloom train --resume`."
        )
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise WorldloomError(f"{folder} is in use. A run needs a folder that is new or empty.")
