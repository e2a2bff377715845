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
from worldloom.files import clear_abandoned_drafts, is_link, replacing, sync
from worldloom.ownership import BY_HAND_LOCK, RECORDINGS, RUN_MANIFEST, pack_versions, refuse_links
from worldloom.runs.packs import stored_training
from worldloom.runs.records import NewerFormat, Record, explained
from worldloom.runs.trees import Arrays

Reason = Literal["periodic", "stage_transitions", "performance", "stage_boundaries", "by_hand"]
Order = Literal["oldest", "newest", "best", "worst", "longest", "shortest"]

MOST_PER_REASON = 100
BY_HAND = range(1_000_001, 2_000_001)
"""The numbers of the recordings that the user saves by hand. The trainer's numbering skips them."""

_SUFFIX = ".recording.zip"
_OLD_DRAFTS = "*.recording.partial"
"""The pattern of the half-written recordings that format 1 could leave behind."""
_RECORD = "recording.json"
_SECONDS_AT_LOCK = 60
_LARGEST_MEMBER = 2**28


class EpisodeRecord(Record):
    """The content of recording.json: what is known of a recorded episode without playing it."""

    subject = "recording.json"

    number: int
    """The episode's index among those of the first world, from 0, or else one of `MANUAL_NUMBERS`."""
    steps: int
    """The run's step count when the episode ended."""
    stage: int
    reason: Reason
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

    def load(self, stretch: int) -> Arrays:
        with _opened(self.path) as archive:
            return load(_member(archive, f"{stretch}.safetensors"))

    def trash(self) -> None:
        """Move the recording to the system's trash. The run may be training."""
        with explained(f"move recording {self.record.number} to the trash"):
            send2trash(self.path)


@dataclass(frozen=True)
class RecordingFilter:
    """Conditions that select recordings. A condition that is None lets every recording pass."""

    stage: int | None = None
    reason: Reason | None = None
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

    def select(self, episodes: Iterable[RecordedEpisode], order: Order = "oldest") -> list[RecordedEpisode]:
        """Return the recordings that match, sorted. Age is counted in the run's steps."""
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
    """Yield the paths of a run's recordings. A trainer may be adding and removing them meanwhile."""
    for folder in _folders(run):
        yield from (path for path in folder.glob(f"*{_SUFFIX}") if path.name.removesuffix(_SUFFIX).isdecimal())


def open_recording(path: Path) -> RecordedEpisode:
    with _opened(path) as archive:
        return RecordedEpisode(path, EpisodeRecord.parse(_member(archive, _RECORD), path))


def list_recordings(
    run: Path, on_unreadable: Callable[[WorldloomError], object] | None = None
) -> list[RecordedEpisode]:
    """Return a run's recordings, sorted by number. `on_unreadable` gets the error of each one skipped."""
    found = []
    for path in recording_files(run):
        try:
            if path.name == _name((episode := open_recording(path)).record.number):
                found.append(episode)
        except NewerFormat:
            raise
        except WorldloomError as error:
            if on_unreadable and path.exists():  # It may have been thinned out meanwhile.
                on_unreadable(error)
    return sorted(found, key=lambda episode: episode.record.number)


def find_recording(run: Path, number: int) -> RecordedEpisode:
    for path in recording_files(run):
        if path.name == _name(number):
            return open_recording(path)
    raise WorldloomError(f"{run.name} has no recording {number}. `worldloom runs recordings RUN` lists those it has.")


def drop_recordings(run: Path, after_step: int | None = None) -> None:
    """Remove what a crash left half written, and the trainer's later recordings. With no step, remove them all."""
    later = [
        episode.path
        for episode in list_recordings(run)
        if after_step is None or (episode.record.steps > after_step and episode.record.reason != "by_hand")
    ]
    for folder in _folders(run):
        clear_abandoned_drafts(folder)
        later += folder.glob(_OLD_DRAFTS)
    for path in later:
        with suppress(PermissionError):  # On Windows a reader's open file stays.
            path.unlink(missing_ok=True)


def number_of_episode(episode: int) -> int:
    """Return the number of the trainer's recording of an episode, skipping `MANUAL_NUMBERS`."""
    return episode if episode < BY_HAND.start else episode + len(BY_HAND)


def spacing(ordinal: int) -> int:
    """Return n, where every nth episode to meet a criterion is kept. It doubles, so a few span the whole run."""
    return 1 << (ordinal // MOST_PER_REASON).bit_length()


def encode_recording(
    record: EpisodeRecord, stretches: Iterable[Arrays], *, compress: bool
) -> Generator[None, None, bytes]:
    """Encode one segment for each `next`, and return the file's content."""
    content, method = io.BytesIO(), zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(content, "w", method, compresslevel=1) as archive:
        archive.writestr(_RECORD, record.model_dump_json(indent=2))
        for index, arrays in enumerate(stretches):
            if index:
                yield
            archive.writestr(f"{index}.safetensors", save(arrays))
    return content.getvalue()


def store_recording(run: Path, folder: str, record: EpisodeRecord, content: bytes) -> None:
    """Write one of the trainer's recordings atomically, and prune the older ones with the same reason."""
    with explained(f"save a recording in {run / folder}"):
        with replacing(_made(run, folder) / _name(record.number)) as draft:
            draft.write_bytes(content)
        if (apart := spacing(record.ordinal)) > spacing(max(0, record.ordinal - 1)):
            for other in list_recordings(run):
                if other.record.reason == record.reason and other.record.ordinal % apart:
                    with suppress(PermissionError):  # On Windows a reader's open file stays.
                        other.path.unlink()


def write_by_hand(run: Path, record: EpisodeRecord, stretches: Iterable[Arrays]) -> RecordedEpisode:
    """Save a recording under the next free manual number. It needs no writer, and processes may do it at once."""
    return _keep(run, record, ((f"{index}.safetensors", save(arrays)) for index, arrays in enumerate(stretches)))


def copy_by_hand(episode: RecordedEpisode, run: Path) -> RecordedEpisode:
    """Copy a manual recording into another run, under the same number if that is free."""
    with _opened(episode.path) as archive:
        members = ((name, _member(archive, name)) for name in archive.namelist() if name != _RECORD)
        return _keep(run, episode.record, members, wanted=episode.record.number)


def _keep(
    run: Path, record: EpisodeRecord, members: Iterable[tuple[str, bytes]], wanted: int | None = None
) -> RecordedEpisode:
    if not run.is_dir():  # filelock would make it again
        raise WorldloomError(f"there is no run at {run}")
    with explained(f"save a recording in {run}"):
        refuse_links([run / BY_HAND_LOCK])
        with FileLock(run / BY_HAND_LOCK, timeout=_SECONDS_AT_LOCK):
            numbers = (int(path.name.removesuffix(_SUFFIX)) for path in recording_files(run))
            taken = {number for number in numbers if number in BY_HAND}
            number = wanted if wanted and wanted not in taken else max(taken, default=BY_HAND.start - 1) + 1
            record = record.model_copy(update={"number": number, "ordinal": number - BY_HAND.start})
            with replacing(path := _made(run, RECORDINGS) / _name(number)) as draft:
                with zipfile.ZipFile(draft, "x", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                    archive.writestr(_RECORD, record.model_dump_json(indent=2))
                    for name, content in members:
                        archive.writestr(name, content)
                sync(draft)
    return RecordedEpisode(path, record)


def _name(number: int) -> str:
    return f"{number}{_SUFFIX}"


def _folders(run: Path) -> list[Path]:
    trainings = (stored_training(run, version) for version in pack_versions(run))
    names = {RECORDINGS, *(training.recording.output_dir for training in trainings if training)}
    return [run / name for name in sorted(names) if not _obstacle(run, name)]


def _steps_to(run: Path, folder: str) -> list[Path]:
    """Return each folder on the way from the run to a subfolder, outermost first."""
    parts = folder.split("/")
    return [run.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1)]


def _obstacle(run: Path, folder: str) -> str | None:
    """Return why the run must not keep recordings in a subfolder, or None if it may."""
    for step in _steps_to(run, folder):
        if is_link(step):
            return f"{step} is a link, which may lead outside the run"
        if os.path.lexists(step / RUN_MANIFEST):
            return f"{step} holds another run"
    return None


def _made(run: Path, folder: str) -> Path:
    """Make a subfolder for recordings, and return it. The run's own folder is never made again, if it has gone."""
    if obstacle := _obstacle(run, folder):
        raise WorldloomError(f"cannot save a recording: {obstacle}")
    for step in _steps_to(run, folder):
        step.mkdir(exist_ok=True)
    return run / folder


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with explained(f"read {path}"):
            refuse_links([path])
            with zipfile.ZipFile(path) as archive:
                yield archive
    except (zipfile.BadZipFile, zlib.error, SafetensorError, EOFError, KeyError, RuntimeError, ValueError) as error:
        raise WorldloomError(f"{path} is damaged") from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > _LARGEST_MEMBER:
        raise ValueError(f"{name} is larger than any that Worldloom writes")
    return archive.read(name)
