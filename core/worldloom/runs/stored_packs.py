"""Store the versions of a pack in a run, and read their training.yaml without compiling them."""

from functools import lru_cache
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.files import move, sync, temporary_path_in
from worldloom.ownership import FIRST_IMPORTED_PACK, RUN_PACKS, pack_versions
from worldloom.universe import PackSource, read_pack
from worldloom.universe.parse import parse_file
from worldloom.universe.schema.training import TrainingFile
from worldloom.universe.source.pack_source import read_unmigrated
from worldloom.universe.storage.stored import write_format, write_original


def pack_folder(run_folder: Path, version: int) -> Path:
    return run_folder / RUN_PACKS / str(version)


def read_training_file(run_folder: Path, version: int) -> TrainingFile | None:
    """Return the parsed training.yaml of a pack version, or None if it cannot be read.

    Nothing is compiled, so this needs no environment and no plug-in's world.
    """
    try:
        status = (pack := pack_folder(run_folder, version)).stat()
    except OSError:
        return None
    return _parse_training_file(pack, status.st_ino, status.st_mtime_ns)


def store_pack(run_folder: Path, version: int, source: PackSource) -> None:
    """Write a version of the pack atomically, with what is needed to notice any later change to it."""
    (run_folder / RUN_PACKS).mkdir(exist_ok=True)
    with temporary_path_in(run_folder / RUN_PACKS) as draft:
        draft.mkdir()
        source.write(draft)
        write_format(draft)
        write_original(source, draft)
        for file in draft.iterdir():
            sync(file)
        move(draft, pack_folder(run_folder, version))


def find_or_import_pack(run_folder: Path, source: PackSource) -> int:
    """Return the version in which a recording from another run can be played, storing its pack if the run lacks it."""
    versions = pack_versions(run_folder, include_imported=True)
    for version in versions:
        if read_pack(pack_folder(run_folder, version)).files == source.files:
            return version
    store_pack(run_folder, version := max(FIRST_IMPORTED_PACK - 1, *versions) + 1, source)
    return version


@lru_cache(maxsize=1024)
def _parse_training_file(path: Path, *stamp: int) -> TrainingFile | None:
    try:
        training = parse_file(read_unmigrated(path), "training")
    except WorldloomError:
        return None
    assert isinstance(training, TrainingFile)
    return training
