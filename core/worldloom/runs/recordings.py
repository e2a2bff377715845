"""Recordings: single episodes, kept by the trainer or by hand, each one zip file of JSON and arrays.

`recording.json` describes the episode and lists its stretches. A stretch is a part of it under one version of the
pack and one stage, and `<index>.safetensors` holds its arrays.
"""

import os
import uuid
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import Field
from safetensors import SafetensorError
from safetensors.numpy import load, save
from send2trash import send2trash

from worldloom.errors import WorldloomError
from worldloom.runs.records import NewerFormat, Record, explained, replacing, sync
from worldloom.runs.trees import Arrays

Reason = Literal["periodic", "stage_transitions", "performance", "stage_boundaries", "by_hand"]
Order = Literal["oldest", "newest", "best", "worst", "longest", "shortest"]

MOST_PER_REASON = 100
BY_HAND = range(1_000_001, 2_000_001)
"""The numbers of those kept by hand. The trainer passes over them."""

_SUFFIX = ".recording.zip"
_DRAFT = ".recording.partial"
_RECORD = "recording.json"
_BY_HAND_FOLDER = "recordings"
_BY_HAND_LOCK, _BY_HAND_DRAFT = "by-hand.lock", "by-hand.partial"
_SECONDS_AT_LOCK = 60
_LARGEST_MEMBER = 2**28


class EpisodeRecord(Record):
    """What is known of a recorded episode without playing it."""

    number: int
    """Among the episodes of the first world, from 0, or else one of `BY_HAND`."""
    steps: int
    """The run's step when it ended."""
    stage: int
    reason: Reason
    ordinal: int
    """How many episodes before it met the same criterion."""
    total_reward: float
    length: int
    ending: str
    stretches: list[tuple[int, int]] = Field(min_length=1)
    """The pack version and stage of each. Stage 0 is the pack without any stage's overrides."""


@dataclass(frozen=True)
class RecordedEpisode:
    path: Path
    record: EpisodeRecord

    def load(self, stretch: int) -> Arrays:
        with _opened(self.path) as archive:
            return load(_member(archive, f"{stretch}.safetensors"))

    def trash(self) -> None:
        """Move it to the system's trash. The run may be training."""
        with explained(f"move recording {self.record.number} to the trash"):
            send2trash(self.path)


@dataclass(frozen=True)
class RecordingFilter:
    """What is None lets every recording pass."""

    stage: int | None = None
    reason: Reason | None = None
    least_return: float | None = None
    most_return: float | None = None
    ending: str | None = None
    """Any part of its words, in either case."""

    def matches(self, record: EpisodeRecord) -> bool:
        return (
            self.stage in (None, record.stage)
            and self.reason in (None, record.reason)
            and (self.least_return is None or record.total_reward >= self.least_return)
            and (self.most_return is None or record.total_reward <= self.most_return)
            and (self.ending or "").casefold() in record.ending.casefold()
        )

    def select(self, episodes: Iterable[RecordedEpisode], order: Order = "oldest") -> list[RecordedEpisode]:
        """Those that pass. Age is counted in the run's steps."""
        passing, key = (episode for episode in episodes if self.matches(episode.record)), _KEYS[order]
        return sorted(passing, key=lambda episode: (*key(episode.record), episode.record.number))


_KEYS: dict[Order, Callable[[EpisodeRecord], tuple[float, ...]]] = {
    "oldest": lambda record: (record.steps,),
    "newest": lambda record: (-record.steps, -record.number),
    "best": lambda record: (-record.total_reward,),
    "worst": lambda record: (record.total_reward,),
    "longest": lambda record: (-record.length,),
    "shortest": lambda record: (record.length,),
}


def recording_files(run: Path) -> Iterator[Path]:
    """In whichever folders the run's packs named. A trainer may be adding and removing folders meanwhile."""
    return (Path(folder, name) for folder, _, names in os.walk(run) for name in names if name.endswith(_SUFFIX))


def open_recording(path: Path) -> RecordedEpisode:
    with _opened(path) as archive:
        return RecordedEpisode(path, EpisodeRecord.parse(_member(archive, _RECORD), path))


def list_recordings(
    run: Path, on_unreadable: Callable[[WorldloomError], object] | None = None
) -> list[RecordedEpisode]:
    """By number. `on_unreadable` hears of each that is left out."""
    found = []
    for path in recording_files(run):
        try:
            found.append(open_recording(path))
        except NewerFormat:
            raise
        except WorldloomError as error:
            if on_unreadable and path.exists():  # It may have been thinned out meanwhile.
                on_unreadable(error)
    return sorted(found, key=lambda episode: episode.record.number)


def find_recording(run: Path, number: int) -> RecordedEpisode:
    for path in recording_files(run):
        if path.name == f"{number}{_SUFFIX}":
            return open_recording(path)
    raise WorldloomError(f"{run.name} has no recording {number}. `worldloom runs recordings RUN` lists those it has.")


def drop_recordings(run: Path, after_step: int | None = None) -> None:
    """Remove what a crash left half written, and the trainer's later recordings. With no step, remove them all."""
    later = [
        episode.path
        for episode in list_recordings(run)
        if after_step is None or (episode.record.steps > after_step and episode.record.reason != "by_hand")
    ]
    for path in (*later, *run.rglob(f"*{_DRAFT}")):
        with suppress(PermissionError):  # On Windows a reader's open file stays.
            path.unlink(missing_ok=True)


def number_of_episode(episode: int) -> int:
    """That of the trainer's recording of it."""
    return episode if episode < BY_HAND.start else episode + len(BY_HAND)


def spacing(ordinal: int) -> int:
    """Every so many of the episodes that met a criterion are kept, so that they stay few and span the whole run."""
    return 1 << (ordinal // MOST_PER_REASON).bit_length()


def write_recording(
    run: Path, folder: str, record: EpisodeRecord, stretches: Iterable[Arrays], *, compress: bool
) -> Generator[None, None, None]:
    """Write one stretch for each `next`. The file appears whole or not at all, and older ones are thinned."""
    path = _path_in(run, folder, record.number)
    with explained(f"save a recording in {path.parent}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, draft=path.with_name(f"{uuid.uuid4().hex}{_DRAFT}")) as draft:
            yield from _write(draft, record, stretches, compress=compress)
        if (apart := spacing(record.ordinal)) > spacing(max(0, record.ordinal - 1)):
            for other in list_recordings(run):
                if other.record.reason == record.reason and other.record.ordinal % apart:
                    with suppress(PermissionError):  # On Windows a reader's open file stays.
                        other.path.unlink()


def write_by_hand(run: Path, record: EpisodeRecord, stretches: Iterable[Arrays]) -> RecordedEpisode:
    """Under the next free number. It needs no writer, and any number of processes may do it at once."""
    if not run.is_dir():  # filelock would make it again
        raise WorldloomError(f"there is no run at {run}")
    with explained(f"save a recording in {run}"), FileLock(run / _BY_HAND_LOCK, timeout=_SECONDS_AT_LOCK):
        stems = (path.name.removesuffix(_SUFFIX) for path in recording_files(run))
        taken = (int(stem) for stem in stems if stem.isdecimal() and int(stem) in BY_HAND)
        number = max(taken, default=BY_HAND.start - 1) + 1
        record = record.model_copy(update={"number": number, "ordinal": number - BY_HAND.start})
        path = _path_in(run, _BY_HAND_FOLDER, number)
        path.parent.mkdir(exist_ok=True)
        with replacing(path, draft=path.with_name(_BY_HAND_DRAFT)) as draft:
            list(_write(draft, record, stretches, compress=True))
            sync(draft)
    return RecordedEpisode(path, record)


def _path_in(run: Path, folder: str, number: int) -> Path:
    if not (run / folder).resolve().is_relative_to(run):
        raise WorldloomError(f"cannot save a recording: {run / folder} leads outside the run")
    return run / folder / f"{number}{_SUFFIX}"


def _write(file: Path, record: EpisodeRecord, stretches: Iterable[Arrays], *, compress: bool) -> Iterator[None]:
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        archive.writestr(_RECORD, record.model_dump_json(indent=2))
        for index, arrays in enumerate(stretches):
            if index:
                yield
            archive.writestr(f"{index}.safetensors", save(arrays))


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with explained(f"read {path}"), zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, SafetensorError, EOFError, KeyError, RuntimeError, ValueError) as error:
        raise WorldloomError(f"{path} is damaged") from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > _LARGEST_MEMBER:
        raise ValueError(f"{name} is larger than any that Worldloom writes")
    return archive.read(name)
