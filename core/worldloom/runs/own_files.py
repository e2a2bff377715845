"""List the files that a run wrote itself, and remove or replace a run without harming the user's files in it."""

import itertools
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from worldloom.files import is_link, move, remove, remove_stale_temporaries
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
    is_pack_file,
    pack_versions,
    refuse_links_in_run,
    sorted_entries,
)
from worldloom.runs import checkpoints
from worldloom.runs.demonstrations import demonstration_files
from worldloom.runs.recordings import RecordedEpisode, copy_manual_recording, list_recordings, remove_recordings
from worldloom.runs.stored_packs import find_or_import_pack, pack_folder
from worldloom.universe import read_pack

EVENT_FILE_PATTERN = "events.out.tfevents.*.worldloom"


def list_own_files(run_folder: Path) -> list[Path]:
    """Return the files that the run wrote, except its locks, which belong to the folder."""
    refuse_links_in_run(run_folder)
    damaged = Path(METRICS).with_suffix(".damaged").name
    files = [episode.path for episode in list_recordings(run_folder)]
    files += [run_folder / name for name in (RUN_MANIFEST, *DATABASE_FILES, damaged, WRITER_OPEN)]
    for folder in sorted_entries(run_folder / CHECKPOINTS):
        if folder.stem.isdecimal() and folder.suffix in ("", ".replaced", ".set-aside") and not is_link(folder):
            files += [folder / name for name in CHECKPOINT_FILES]
    files += [
        file for version in pack_versions(run_folder, include_imported=True) for file in pack_files(run_folder, version)
    ]
    files += [*demonstration_files(run_folder / DEMONSTRATIONS), *(run_folder / TENSORBOARD).glob(EVENT_FILE_PATTERN)]
    return [file for file in files if file.is_file() and not is_link(file)]


def pack_files(run_folder: Path, version: int) -> list[Path]:
    return [file for file in sorted_entries(pack_folder(run_folder, version)) if is_pack_file(file.name)]


def remove_own_files(run_folder: Path) -> None:
    """Delete the files that the run wrote. The user's files stay, and so do the locks, as someone may hold them."""
    refuse_links_in_run(run_folder)
    remove_recordings(run_folder)
    checkpoints.recover_interrupted_save(run_folder / CHECKPOINTS)
    for folder in (run_folder, run_folder / RUN_PACKS, run_folder / DEMONSTRATIONS):
        remove_stale_temporaries(folder)
    for file in list_own_files(run_folder):
        file.unlink()
    for parent in (run_folder / CHECKPOINTS, run_folder / RUN_PACKS):
        for folder in sorted_entries(parent):
            if folder.name.isdecimal() and sorted_entries(folder):  # It must no longer pass for a checkpoint or a pack.
                move(folder, _unused_path(folder.with_suffix(".kept")))
            elif folder.stem.isdecimal():
                _remove_if_empty(folder)
    for name in (CHECKPOINTS, RUN_PACKS, DEMONSTRATIONS, TENSORBOARD):
        _remove_if_empty(run_folder / name)


def remove_manual_recordings(run_folder: Path) -> None:
    """Delete the recordings that the user saved by hand, and the packs that only they were played in."""
    for episode in _manual_recordings(run_folder):
        episode.path.unlink()
    for version in set(pack_versions(run_folder, include_imported=True)) - set(pack_versions(run_folder)):
        remove(pack_folder(run_folder, version))


def transfer_user_files(old: Path, successor: Path) -> None:
    """Move the user's files and manual recordings to another run, and delete the old one. It is safe to repeat."""
    refuse_links_in_run(old)
    for episode in _manual_recordings(old):
        versions = {version for version, _ in episode.record.segments}
        new_versions = {
            version: find_or_import_pack(successor, read_pack(pack_folder(old, version))) for version in versions
        }
        segments = [(new_versions[version], stage) for version, stage in episode.record.segments]
        copy_manual_recording(
            replace(episode, record=episode.record.model_copy(update={"segments": segments})), successor
        )
        episode.path.unlink()
    remove_own_files(old)
    for name in (*LOCKS, UNFINISHED):
        remove(old / name)
    _merge_folders(old, successor)


def _manual_recordings(run_folder: Path) -> list[RecordedEpisode]:
    return [episode for episode in list_recordings(run_folder) if episode.record.reason == "by_hand"]


def _merge_folders(source: Path, target: Path) -> None:
    """Move a folder's contents into another. A file whose name is taken there gets a number."""
    for entry in sorted_entries(source):
        destination = target / entry.name
        if all(path.is_dir() and not is_link(path) for path in (entry, destination)):
            _merge_folders(entry, destination)
        else:
            move(entry, _unused_path(destination))
    source.rmdir()


def _unused_path(path: Path) -> Path:
    """Return the path, with a number appended if it is taken."""
    names = itertools.chain([path], (path.with_name(f"{path.name}{number}") for number in itertools.count(1)))
    return next(name for name in names if not os.path.lexists(name))


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
