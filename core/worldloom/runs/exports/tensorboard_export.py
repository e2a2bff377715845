"""Write a run's metrics and marks as TensorBoard event files."""

import time
from collections.abc import Mapping
from itertools import groupby
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.files import wrap_io_errors
from worldloom.ownership import METRICS, TENSORBOARD, refuse_if_owned
from worldloom.runs.metrics.log import Mark, iter_points
from worldloom.runs.own_files import EVENT_FILE_PATTERN
from worldloom.runs.run import Run


def _require_tensorboard() -> None:
    try:
        import tensorboard  # noqa: F401
    except ImportError:
        raise WorldloomError('event files need the tensorboard extra: pip install "worldloom[tensorboard]"') from None


class TensorBoardWriter:
    """An event file that begins with a run's history so far, and replaces the previous one in its folder.

    The library's own writer works on a thread, where a full disk goes unreported, so this one frames records itself.
    """

    def __init__(self, run: Run, folder: Path) -> None:
        _require_tensorboard()
        from tensorboard.summary.writer.record_writer import RecordWriter

        self._action = f"write event files in {folder}"
        with wrap_io_errors(self._action):
            folder.mkdir(parents=True, exist_ok=True)
            outdated = list(folder.glob(EVENT_FILE_PATTERN))
            file = folder / EVENT_FILE_PATTERN.replace("*", str(time.time_ns()))
            self._records = RecordWriter(file.open("xb", buffering=0))
        try:
            self._write(file_version="brain.Event:2")
            for step, points in groupby(iter_points(run.path / METRICS, run.manifest.format), itemgetter(0)):
                self.append(step, {name: value for _, name, value in points})
            for mark in run.read_marks():
                self.mark(mark)
        except BaseException:
            self.close()
            file.unlink()
            raise
        with wrap_io_errors(self._action):
            for older in outdated:
                older.unlink()

    def append(self, step: int, metrics: Mapping[str, float]) -> None:
        values = [{"tag": name, "simple_value": value} for name, value in metrics.items()]
        self._write(step=step, summary={"value": values})

    def mark(self, mark: Mark) -> None:
        from tensorboard.plugins.text.summary_v2 import text_pb

        as_code = "".join(f"    {line}" for line in mark.text.splitlines(keepends=True))  # or it is read as Markdown
        self._write(step=mark.step, summary=text_pb(f"marks/{mark.kind}", as_code))

    def close(self) -> None:
        self._records.close()

    def _write(self, **fields: Any) -> None:
        from tensorboard.compat.proto.event_pb2 import Event

        with wrap_io_errors(self._action):
            self._records.write(Event(wall_time=time.time(), **fields).SerializeToString())


def write_tensorboard(run: Run, folder: str | PathLike[str]) -> None:
    """Write every point and mark as an event file in `folder`. Needs the `tensorboard` extra."""
    target = Path(folder).expanduser()
    if target.resolve() != run.path / TENSORBOARD or run.is_training:
        refuse_if_owned(target)
    TensorBoardWriter(run, target).close()
