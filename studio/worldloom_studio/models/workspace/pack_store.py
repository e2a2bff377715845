"""Read and save a pack's folder, and track what other programs have changed in it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.sweeps.sweep import is_pack_of_a_sweep
from worldloom.universe import PackError, PackSource, limits, read_pack
from worldloom.universe.source.pack_source import BUNDLED_FOLDER
from worldloom.universe.storage.archive import staged_folder
from worldloom_studio.models.workspace.atomic_write import write_files


class PackStore:
    def __init__(self, source: PackSource) -> None:
        self.saved = source
        """The version of the pack that the edits began from."""
        self.on_disk = source
        """The pack as the folder held it at the last read."""
        self.run_path = source.run
        """The folder of the run that this pack was read from, if any."""
        folder = source.folder.resolve()
        self.is_read_only = (
            self.run_path is not None or is_pack_of_a_sweep(folder) or folder.is_relative_to(BUNDLED_FOLDER.resolve())
        )
        """Whether the pack is bundled, or inside a run or a sweep. Those are never changed."""

    def read_disk(self) -> None:
        """Read the folder into `on_disk`. Raises WorldloomError if it no longer holds this pack."""
        folder = self.saved.folder
        try:
            on_disk = read_pack(folder)
        except PackError as error:
            raise WorldloomError(error.diagnostics[0].message if folder.exists() else f"{folder} is gone") from None
        if on_disk.kind is not self.saved.kind:
            raise WorldloomError(f"{folder} now holds {on_disk.kind.noun}")
        self.on_disk = on_disk

    def accept_from_disk(self, files: Iterable[str]) -> None:
        """Treat the version on disk of those files as the saved one."""
        self.saved = with_files_from(self.on_disk, self.saved, files)

    def save(self, source: PackSource) -> None:
        """Write the changed files. One that is shared with other packs is never removed, nor written unless it was
        edited as shared."""
        saved, contents = self.saved, dict[Path, bytes | None]()
        for file in differing_files(source, saved):
            is_shared = file in source.inherited
            if file in source.files and (not is_shared or file in saved.inherited):
                contents[source.path(file)] = source.files[file]
            elif file in saved.files and file not in saved.inherited:
                contents[saved.path(file)] = None
        try:
            write_files(contents)
        except OSError as error:
            raise save_error(error.filename, error.strerror) from error
        self.saved = self.on_disk = source


def save_copy(source: PackSource, folder: Path) -> PackSource:
    """Store the whole pack in a new or empty folder, and return it as it is there."""
    folder = folder.resolve()
    if truncated := [file for file, content in source.files.items() if len(content) > limits.FILE_BYTES]:
        raise WorldloomError(f"{truncated[0]} is too large to be read whole, so the pack cannot be copied.")
    try:
        with staged_folder(folder) as draft:
            write_files({draft / file: content for file, content in source.files.items()})
    except OSError as error:
        raise save_error(folder, error.strerror) from error
    return PackSource(folder.name, folder, source.files)


def differing_files(one: PackSource, other: PackSource) -> list[str]:
    """Return the files that only one pack has, or that differ in their bytes or in being inherited."""
    moved = one.inherited ^ other.inherited
    return [
        file for file in {**one.files, **other.files} if one.files.get(file) != other.files.get(file) or file in moved
    ]


def with_files_from(donor: PackSource, source: PackSource, files: Iterable[str]) -> PackSource:
    """Return `source` with those files as they are in `donor`, or absent if it lacks them."""
    taken = set(files)
    contents = {file: content for file, content in source.files.items() if file not in taken or file in donor.files}
    contents |= {file: content for file, content in donor.files.items() if file in taken}
    return replace(source, files=contents, inherited=(source.inherited - taken) | (donor.inherited & taken))


def save_error(location: object, reason: object) -> WorldloomError:
    return WorldloomError(f"Cannot save {location}: {reason}.\nYour edits are kept; Save as stores them elsewhere.")
