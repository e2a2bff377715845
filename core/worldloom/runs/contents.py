"""List the files that a run wrote itself, and remove or replace a run without harming the user's files in it."""

import itertools
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from worldloom.files import clear_abandoned_drafts, is_link, move, remove
from worldloom.ownership import (
    CHECKPOINT_FILES,
    CHECKPOINTS,
    DATABASE_FILES,
    DEMONSTRATIONS,
    LOCKS,
    METRICS,
    RUN_MANIFEST,
    RUN_PACKS,
    TENSORBOARD,
    UNFINISHED,
    WRITER_OPEN,
    entries,
    is_pack_file,
    pack_versions,
    refuse_links_in_run,
)
from worldloom.runs import checkpoints
from worldloom.runs.demonstrations import demonstration_files
from worldloom.runs.packs import pack_folder, version_for_guest
from worldloom.runs.recordings import RecordedEpisode, copy_by_hand, drop_recordings, list_recordings
from worldloom.universe import read_pack

EVENT_FILES = "events.out.tfevents.*.worldloom"


def own_files(run: Path) -> list[Path]:
    """Return the files that the run wrote, except its locks, which belong to the folder."""
    refuse_links_in_run(run)
    damaged = Path(METRICS).with_suffix(".damaged").name
    files = [episode.path for episode in list_recordings(run)]
    files += [run / name for name in (RUN_MANIFEST, *DATABASE_FILES, damaged, WRITER_OPEN)]
    for folder in entries(run / CHECKPOINTS):
        if folder.stem.isdecimal() and folder.suffix in ("", ".replaced", ".set-aside") and not is_link(folder):
            files += [folder / name for name in CHECKPOINT_FILES]
    files += [file for version in pack_versions(run, guests=True) for file in pack_files(run, version)]
    files += [*demonstration_files(run / DEMONSTRATIONS), *(run / TENSORBOARD).glob(EVENT_FILES)]
    return [file for file in files if file.is_file() and not is_link(file)]


def pack_files(run: Path, version: int) -> list[Path]:
    return [file for file in entries(pack_folder(run, version)) if is_pack_file(file.name)]


def remove_own_files(run: Path) -> None:
    """Delete the files that the run wrote. The user's files stay, and so do the locks, as someone may hold them."""
    refuse_links_in_run(run)
    drop_recordings(run)
    checkpoints.tidy(run / CHECKPOINTS)
    for folder in (run, run / RUN_PACKS, run / DEMONSTRATIONS):
        clear_abandoned_drafts(folder)
    for file in own_files(run):
        file.unlink()
    for parent in (run / CHECKPOINTS, run / RUN_PACKS):
        for folder in entries(parent):
            if folder.name.isdecimal() and entries(folder):  # It must no longer pass for a checkpoint or a pack.
                move(folder, _free(folder.with_suffix(".kept")))
            elif folder.stem.isdecimal():
                _remove_if_empty(folder)
    for name in (CHECKPOINTS, RUN_PACKS, DEMONSTRATIONS, TENSORBOARD):
        _remove_if_empty(run / name)


def drop_by_hand(run: Path) -> None:
    """Delete the recordings that the user saved by hand, and the packs that only they were played in."""
    for episode in _by_hand(run):
        episode.path.unlink()
    for version in set(pack_versions(run, guests=True)) - set(pack_versions(run)):
        remove(pack_folder(run, version))


def hand_over(old: Path, heir: Path) -> None:
    """Move the user's files and manual recordings to another run, and delete the old one. It is safe to repeat."""
    refuse_links_in_run(old)
    for episode in _by_hand(old):
        versions = {version for version, _ in episode.record.segments}
        homes = {version: version_for_guest(heir, read_pack(pack_folder(old, version))) for version in versions}
        stretches = [(homes[version], stage) for version, stage in episode.record.segments]
        copy_by_hand(replace(episode, record=episode.record.model_copy(update={"segments": stretches})), heir)
        episode.path.unlink()
    remove_own_files(old)
    for name in (*LOCKS, UNFINISHED):
        remove(old / name)
    _merge(old, heir)


def _by_hand(run: Path) -> list[RecordedEpisode]:
    return [episode for episode in list_recordings(run) if episode.record.reason == "by_hand"]


def _merge(source: Path, target: Path) -> None:
    """Move a folder's contents into another. A file whose name is taken there gets a number."""
    for entry in entries(source):
        there = target / entry.name
        if all(path.is_dir() and not is_link(path) for path in (entry, there)):
            _merge(entry, there)
        else:
            move(entry, _free(there))
    source.rmdir()


def _free(path: Path) -> Path:
    """Return the path, with a number appended if it is taken."""
    names = itertools.chain([path], (path.with_name(f"{path.name}{number}") for number in itertools.count(1)))
    return next(name for name in names if not os.path.lexists(name))


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
