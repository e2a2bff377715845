"""Read and save a pack's folder, and track what other programs have changed in it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.sweeps.folder import is_pack_of_a_sweep
from worldloom.universe import PackError, PackSource, limits, read_pack
from worldloom.universe.archive import new_folder
from worldloom.universe.source import BUNDLED
from worldloom_studio.models.atomic import write_files


class Store:
    def __init__(self, source: PackSource) -> None:
        self.saved = source
        """The version of the pack that the edits began from."""
        self.found = source
        """The pack as the folder held it at the last read."""
        self.run = source.run
        """The folder of the run that this pack was read from, if any."""
        folder = source.folder.resolve()
        self.is_fixed = self.run is not None or is_pack_of_a_sweep(folder) or folder.is_relative_to(BUNDLED.resolve())
        """Whether the pack is bundled, or inside a run or a sweep. Those are never changed."""

    def look(self) -> None:
        """Read the folder into `on_disk`. Raises WorldloomError if it no longer holds this pack."""
        folder = self.saved.folder
        try:
            found = read_pack(folder)
        except PackError as error:
            raise WorldloomError(error.diagnostics[0].message if folder.exists() else f"{folder} is gone") from None
        if found.kind is not self.saved.kind:
            raise WorldloomError(f"{folder} now holds {found.kind.noun}")
        self.found = found

    def accept(self, files: Iterable[str]) -> None:
        """Treat the version on disk of those files as the saved one."""
        self.saved = with_files_of(self.found, self.saved, files)

    def save(self, source: PackSource) -> None:
        """Write the changed files. One that is shared with other packs is never removed, nor written unless it was
        edited as shared."""
        saved, contents = self.saved, dict[Path, bytes | None]()
        for file in differing(source, saved):
            is_shared = file in source.inherited
            if file in source.files and (not is_shared or file in saved.inherited):
                contents[source.path(file)] = source.files[file]
            elif file in saved.files and file not in saved.inherited:
                contents[saved.path(file)] = None
        try:
            write_files(contents)
        except OSError as error:
            raise not_saved(error.filename, error.strerror) from error
        self.saved = self.found = source


def save_copy(source: PackSource, folder: Path) -> PackSource:
    """Store the whole pack in a new or empty folder, and return it as it is there."""
    folder = folder.resolve()
    if cut := [file for file, content in source.files.items() if len(content) > limits.FILE_BYTES]:
        raise WorldloomError(f"{cut[0]} is too large to be read whole, so the pack cannot be copied.")
    try:
        with new_folder(folder) as draft:
            write_files({draft / file: content for file, content in source.files.items()})
    except OSError as error:
        raise not_saved(folder, error.strerror) from error
    return PackSource(folder.name, folder, source.files)


def differing(one: PackSource, other: PackSource) -> list[str]:
    """Return the files that only one pack has, or that differ in their bytes or in being inherited."""
    moved = one.inherited ^ other.inherited
    return [
        file for file in {**one.files, **other.files} if one.files.get(file) != other.files.get(file) or file in moved
    ]


def with_files_of(donor: PackSource, source: PackSource, files: Iterable[str]) -> PackSource:
    """Return `source` with those files as they are in `donor`, or absent if it lacks them."""
    taken = set(files)
    contents = {file: content for file, content in source.files.items() if file not in taken or file in donor.files}
    contents |= {file: content for file, content in donor.files.items() if file in taken}
    return replace(source, files=contents, inherited=(source.inherited - taken) | (donor.inherited & taken))


def not_saved(place: object, reason: object) -> WorldloomError:
    return WorldloomError(f"Cannot save {place}: {reason}.\nYour edits are kept; Save as stores them elsewhere.")
