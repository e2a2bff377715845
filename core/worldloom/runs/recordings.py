"""Write, list and filter recordings: single episodes, saved by the trainer or by hand, each in one zip file.

`recording.json` describes the episode and lists its segments. A segment is a part of it under one version of the pack
and one stage, and `<index>.safetensors` holds its arrays.

A run's recordings are the files `<number>.recording.zip` directly in `recordings`, or in another folder that one of its
packs names. A copy under another name or in another folder is the user's, and so is never listed or deleted.
"""

import io
import os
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
from worldloom.files import atomic_write, is_link, remove_stale_temporaries, sync, wrap_io_errors
from worldloom.migrations import ABANDONED_RECORDINGS
from worldloom.ownership import BY_HAND_LOCK, RECORDINGS, RUN_MANIFEST, pack_versions, refuse_links
from worldloom.runs.storage.state_io import Arrays
from worldloom.runs.storage.versioned_json import NewerFormat, VersionedRecord
from worldloom.runs.stored_packs import read_training_file

RecordingReason = Literal["periodic", "stage_transitions", "performance", "stage_boundaries", "by_hand"]
RecordingOrder = Literal["oldest", "newest", "best", "worst", "longest", "shortest"]

MAX_PER_REASON = 100
MANUAL_NUMBERS = range(1_000_001, 2_000_001)
"""The numbers of the recordings that the user saves by hand. The trainer's numbering skips them."""

_SUFFIX = ".recording.zip"
_RECORD_FILE = "recording.json"
_LOCK_TIMEOUT_SECONDS = 60
_MAX_MEMBER_BYTES = 2**28


class EpisodeRecord(VersionedRecord):
    """The content of recording.json: what is known of a recorded episode without playing it."""

    migration_key = "recording.json"

    number: int
    """The episode's index among those of the first world, from 0, or else one of `MANUAL_NUMBERS`."""
    steps: int
    """The run's step count when the episode ended."""
    stage: int
    reason: RecordingReason
    ordinal: int
    """How many episodes before it met the same criterion."""
    total_reward: float
    length: int
    ending: str
    segments: list[tuple[int, int]] = Field(min_length=1)
    """The pack version and stage of each segment. Stage 0 is the pack without any stage's overrides."""


@dataclass(frozen=True)
class RecordedEpisode:
    """A recording's file, with its description. Its arrays are read on demand, a segment at a time."""

    path: Path
    record: EpisodeRecord

    def load(self, segment: int) -> Arrays:
        with _open_zip(self.path) as archive:
            return load(_read_member(archive, f"{segment}.safetensors"))

    def trash(self) -> None:
        """Move the recording to the system's trash. The run may be training."""
        with wrap_io_errors(f"move recording {self.record.number} to the trash"):
            send2trash(self.path)


@dataclass(frozen=True)
class RecordingFilter:
    """Conditions that select recordings. A condition that is None lets every recording pass."""

    stage: int | None = None
    reason: RecordingReason | None = None
    least_return: float | None = None
    most_return: float | None = None
    ending: str | None = None
    """Text that the ending's label must contain, in upper or lower case."""

    def matches(self, record: EpisodeRecord) -> bool:
        return (
            self.stage in (None, record.stage)
            and self.reason in (None, record.reason)
            and (self.least_return is None or record.total_reward >= self.least_return)
            and (self.most_return is None or record.total_reward <= self.most_return)
            and (self.ending or "").casefold() in record.ending.casefold()
        )

    def select(self, episodes: Iterable[RecordedEpisode], order: RecordingOrder = "oldest") -> list[RecordedEpisode]:
        """Return the recordings that match, sorted. Age is counted in the run's steps."""
        passing, key = (episode for episode in episodes if self.matches(episode.record)), _SORT_KEYS[order]
        return sorted(passing, key=lambda episode: (*key(episode.record), episode.record.number))


_SORT_KEYS: dict[RecordingOrder, Callable[[EpisodeRecord], tuple[float, ...]]] = {
    "oldest": lambda record: (record.steps,),
    "newest": lambda record: (-record.steps, -record.number),
    "best": lambda record: (-record.total_reward,),
    "worst": lambda record: (record.total_reward,),
    "longest": lambda record: (-record.length,),
    "shortest": lambda record: (record.length,),
}


def recording_files(run_folder: Path) -> Iterator[Path]:
    """Yield the paths of a run's recordings. A trainer may be adding and removing them meanwhile."""
    for folder in _recording_folders(run_folder):
        yield from (path for path in folder.glob(f"*{_SUFFIX}") if path.name.removesuffix(_SUFFIX).isdecimal())


def open_recording(path: Path) -> RecordedEpisode:
    with _open_zip(path) as archive:
        return RecordedEpisode(path, EpisodeRecord.parse(_read_member(archive, _RECORD_FILE), path))


def list_recordings(
    run_folder: Path, on_unreadable: Callable[[WorldloomError], object] | None = None
) -> list[RecordedEpisode]:
    """Return a run's recordings, sorted by number. `on_unreadable` gets the error of each one skipped."""
    found = []
    for path in recording_files(run_folder):
        try:
            if path.name == _file_name((episode := open_recording(path)).record.number):
                found.append(episode)
        except NewerFormat:
            raise
        except WorldloomError as error:
            if on_unreadable and path.exists():  # It may have been thinned out meanwhile.
                on_unreadable(error)
    return sorted(found, key=lambda episode: episode.record.number)


def find_recording(run_folder: Path, number: int) -> RecordedEpisode:
    for path in recording_files(run_folder):
        if path.name == _file_name(number):
            return open_recording(path)
    raise WorldloomError(
        f"{run_folder.name} has no recording {number}. `worldloom runs recordings RUN` lists those it has."
    )


def remove_recordings(run_folder: Path, after_step: int | None = None) -> None:
    """Remove what a crash left half written, and the trainer's later recordings. With no step, remove them all."""
    later = [
        episode.path
        for episode in list_recordings(run_folder)
        if after_step is None or (episode.record.steps > after_step and episode.record.reason != "by_hand")
    ]
    for folder in _recording_folders(run_folder):
        remove_stale_temporaries(folder)
        later += folder.glob(ABANDONED_RECORDINGS)
    for path in later:
        with suppress(PermissionError):  # On Windows a reader's open file stays.
            path.unlink(missing_ok=True)


def recording_number(episode: int) -> int:
    """Return the number of the trainer's recording of an episode, skipping `MANUAL_NUMBERS`."""
    return episode if episode < MANUAL_NUMBERS.start else episode + len(MANUAL_NUMBERS)


def keep_interval(ordinal: int) -> int:
    """Return n, where every nth episode to meet a criterion is kept. It doubles, so a few span the whole run."""
    return 1 << (ordinal // MAX_PER_REASON).bit_length()


def encode_recording(
    record: EpisodeRecord, segments: Iterable[Arrays], *, compress: bool
) -> Generator[None, None, bytes]:
    """Encode one segment for each `next`, and return the file's content."""
    content, method = io.BytesIO(), zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(content, "w", method, compresslevel=1) as archive:
        archive.writestr(_RECORD_FILE, record.model_dump_json(indent=2))
        for index, arrays in enumerate(segments):
            if index:
                yield
            archive.writestr(f"{index}.safetensors", save(arrays))
    return content.getvalue()


def store_recording(run_folder: Path, folder: str, record: EpisodeRecord, content: bytes) -> None:
    """Write one of the trainer's recordings atomically, and prune the older ones with the same reason."""
    with wrap_io_errors(f"save a recording in {run_folder / folder}"):
        with atomic_write(_make_folder(run_folder, folder) / _file_name(record.number)) as draft:
            draft.write_bytes(content)
        if (interval := keep_interval(record.ordinal)) > keep_interval(max(0, record.ordinal - 1)):
            for other in list_recordings(run_folder):
                if other.record.reason == record.reason and other.record.ordinal % interval:
                    with suppress(PermissionError):  # On Windows a reader's open file stays.
                        other.path.unlink()


def write_manual_recording(run_folder: Path, record: EpisodeRecord, segments: Iterable[Arrays]) -> RecordedEpisode:
    """Save a recording under the next free manual number. It needs no writer, and processes may do it at once."""
    return _store_manual(
        run_folder, record, ((f"{index}.safetensors", save(arrays)) for index, arrays in enumerate(segments))
    )


def copy_manual_recording(episode: RecordedEpisode, run_folder: Path) -> RecordedEpisode:
    """Copy a manual recording into another run, under the same number if that is free."""
    with _open_zip(episode.path) as archive:
        members = ((name, _read_member(archive, name)) for name in archive.namelist() if name != _RECORD_FILE)
        return _store_manual(run_folder, episode.record, members, preferred_number=episode.record.number)


def _store_manual(
    run_folder: Path, record: EpisodeRecord, members: Iterable[tuple[str, bytes]], preferred_number: int | None = None
) -> RecordedEpisode:
    if not run_folder.is_dir():  # filelock would make it again
        raise WorldloomError(f"there is no run at {run_folder}")
    with wrap_io_errors(f"save a recording in {run_folder}"):
        refuse_links([run_folder / BY_HAND_LOCK])
        with FileLock(run_folder / BY_HAND_LOCK, timeout=_LOCK_TIMEOUT_SECONDS):
            numbers = (int(path.name.removesuffix(_SUFFIX)) for path in recording_files(run_folder))
            taken = {number for number in numbers if number in MANUAL_NUMBERS}
            number = (
                preferred_number
                if preferred_number and preferred_number not in taken
                else max(taken, default=MANUAL_NUMBERS.start - 1) + 1
            )
            record = record.model_copy(update={"number": number, "ordinal": number - MANUAL_NUMBERS.start})
            with atomic_write(path := _make_folder(run_folder, RECORDINGS) / _file_name(number)) as draft:
                with zipfile.ZipFile(draft, "x", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                    archive.writestr(_RECORD_FILE, record.model_dump_json(indent=2))
                    for name, content in members:
                        archive.writestr(name, content)
                sync(draft)
    return RecordedEpisode(path, record)


def _file_name(number: int) -> str:
    return f"{number}{_SUFFIX}"


def _recording_folders(run_folder: Path) -> list[Path]:
    trainings = (read_training_file(run_folder, version) for version in pack_versions(run_folder))
    names = {RECORDINGS, *(training.recording.output_dir for training in trainings if training)}
    return [run_folder / name for name in sorted(names) if not _unusable_reason(run_folder, name)]


def _nested_folders(run_folder: Path, folder: str) -> list[Path]:
    """Return each folder on the way from the run to a subfolder, outermost first."""
    parts = folder.split("/")
    return [run_folder.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1)]


def _unusable_reason(run_folder: Path, folder: str) -> str | None:
    """Return why the run must not keep recordings in a subfolder, or None if it may."""
    for level in _nested_folders(run_folder, folder):
        if is_link(level):
            return f"{level} is a link, which may lead outside the run"
        if os.path.lexists(level / RUN_MANIFEST):
            return f"{level} holds another run"
    return None


def _make_folder(run_folder: Path, folder: str) -> Path:
    """Make a subfolder for recordings, and return it. The run's own folder is never made again, if it has gone."""
    if problem := _unusable_reason(run_folder, folder):
        raise WorldloomError(f"cannot save a recording: {problem}")
    for level in _nested_folders(run_folder, folder):
        level.mkdir(exist_ok=True)
    return run_folder / folder


@contextmanager
def _open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with wrap_io_errors(f"read {path}"):
            refuse_links([path])
            with zipfile.ZipFile(path) as archive:
                yield archive
    except (zipfile.BadZipFile, zlib.error, SafetensorError, EOFError, KeyError, RuntimeError, ValueError) as error:
        raise WorldloomError(f"{path} is damaged") from error


def _read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > _MAX_MEMBER_BYTES:
        raise ValueError(f"{name} is larger than any that Worldloom writes")
    return archive.read(name)
