"""The names of the files that a run or a sweep owns, and the checks that protect them.

Everything else in the folder is the user's. Owned entries must be plain files and folders, so that nothing is read or
written outside the folder, and no export may replace one.
"""

import os
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.files import atomic_write, is_link, sync, wrap_io_errors

RUN_MANIFEST = "run.json"
RUN_PACKS = "packs"
"""A run keeps each version of its pack in `packs/1`, `packs/2`, and so on."""
FIRST_IMPORTED_PACK = 1_000_001
"""Pack versions from this number on were never trained on: they came with recordings from other runs."""
PACK_FORMAT, PACK_ORIGINAL = "format.json", "original.zip"
CHECKPOINTS, DEMONSTRATIONS, RECORDINGS, TENSORBOARD = "checkpoints", "demonstrations", "recordings", "tensorboard"
METRICS = "metrics.sqlite"
WRITER_LOCK, GATE_LOCK, BY_HAND_LOCK = "writer.lock", "gate.lock", "by-hand.lock"
WRITER_OPEN = "writer.open"
"""A marker file that is left behind when a writer dies without closing the run."""
UNFINISHED = "unfinished-run.marker"

CHECKPOINT_FILES = ("checkpoint.json", "policy.safetensors", "training.safetensors")
DATABASE_SUFFIXES = ("-wal", "-shm", "-journal", "")
DATABASE_FILES = tuple(METRICS + suffix for suffix in DATABASE_SUFFIXES)
LOCKS = (WRITER_LOCK, GATE_LOCK, BY_HAND_LOCK)
RUN_FILES = (RUN_MANIFEST, *DATABASE_FILES, *LOCKS, WRITER_OPEN, UNFINISHED)

SWEEP_STATE, SWEEP_PACK, SWEEP_RUNS = "sweep.json", "pack", "runs"
SWEEP_RESULTS, SWEEP_CURVES = "results.csv", "curves.csv"

_RUN_NAMES = {*RUN_FILES, RUN_PACKS, CHECKPOINTS, DEMONSTRATIONS, TENSORBOARD}
_SWEEP_NAMES = {SWEEP_STATE, SWEEP_PACK, SWEEP_RESULTS, SWEEP_CURVES, *LOCKS}
_OWNERS = (("run", (RUN_MANIFEST, RUN_PACKS), _RUN_NAMES), ("sweep", (SWEEP_STATE, SWEEP_PACK), _SWEEP_NAMES))
"""For each kind of folder: its noun, the entries that identify it, and the names that nothing else may write."""


def pack_versions(run_folder: Path, *, include_imported: bool = False) -> list[int]:
    """Return the version numbers of the packs that a run has stored, in ascending order."""
    names = (folder.name for folder in run_folder.glob(f"{RUN_PACKS}/*"))
    numbers = sorted(int(name) for name in names if name.isdecimal() and name == str(int(name)))
    return [number for number in numbers if include_imported or number < FIRST_IMPORTED_PACK]


def is_pack_file(name: str) -> bool:
    """Whether a file in a run's `packs/N` is part of that pack."""
    return name in (PACK_FORMAT, PACK_ORIGINAL) or name.lower().endswith((".yaml", ".yml"))


def refuse_links_in_run(run_folder: Path) -> None:
    """Raise if any file or folder that the run owns is a link.

    The user's own links, such as `checkpoints/latest`, are allowed, since they are never followed.
    """
    _refuse_links_in(run_folder, lambda name: name in _RUN_NAMES or name == RECORDINGS)
    _refuse_links_in(run_folder / DEMONSTRATIONS, lambda name: name.endswith(".demonstration"))
    for folder in _refuse_links_in(run_folder / RUN_PACKS, str.isdecimal):
        _refuse_links_in(folder, is_pack_file)
    for folder in _refuse_links_in(run_folder / CHECKPOINTS, lambda name: name.removesuffix(".replaced").isdecimal()):
        _refuse_links_in(folder, lambda name: name in CHECKPOINT_FILES)


def refuse_links(paths: Iterable[Path]) -> None:
    """Raise unless each path is a plain file, a folder or absent."""
    for path in paths:
        with suppress(FileNotFoundError, NotADirectoryError):
            if is_link(path):
                raise WorldloomError(
                    f"{path} is a link, and Worldloom follows none inside a run or a sweep. "
                    "Remove it, or put what it points to in its place."
                )
            if stat.S_IFMT(path.lstat().st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
                raise WorldloomError(f"{path} is a pipe or a device, where a plain file belongs. Remove it.")


def refuse_if_owned(target: Path) -> None:
    """Raise if writing at a path that the user chose would change the files of some run or sweep."""
    for path in {Path(os.path.realpath(target)), Path(os.path.realpath(target.parent), target.name)}:
        for entry in (path, *path.parents):
            for noun, markers, names in _OWNERS:
                if entry.name.casefold() in names and all(os.path.lexists(entry.parent / marker) for marker in markers):
                    raise WorldloomError(
                        f"cannot write {target}: {entry.name} belongs to the {noun} {entry.parent}. "
                        "Choose another place."
                    )


def sorted_entries(folder: Path) -> list[Path]:
    """Return the entries of a folder, sorted by name, or an empty list if there is no such folder."""
    try:
        return sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []


def write_export(file: Path, content: bytes) -> None:
    """Write a file that the user named, whole or not at all, and never over one that a run or a sweep owns."""
    refuse_if_owned(file)
    with wrap_io_errors(f"write {file}"), atomic_write(file) as draft:
        draft.write_bytes(content)
        sync(draft)


def make_export_folder(folder: Path) -> None:
    """Make a folder that the user named. Even an empty one could pass for a run's checkpoint or pack."""
    refuse_if_owned(folder)
    with wrap_io_errors(f"make the folder {folder}"):
        folder.mkdir(parents=True, exist_ok=True)


def _refuse_links_in(folder: Path, is_own: Callable[[str], bool]) -> list[Path]:
    """Raise if an owned entry of `folder` is a link, and return the owned subfolders.

    `scandir` tells most files from links without a `stat`, which keeps a thousand runs quick to open.
    """
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as listing:
        non_files = [
            Path(entry) for entry in listing if is_own(entry.name) and not entry.is_file(follow_symlinks=False)
        ]
        refuse_links(non_files)
        return non_files
    return []
