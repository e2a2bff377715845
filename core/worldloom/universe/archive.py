"""A pack as one zip file, for sharing. An archive is a stranger's data: it is checked whole before any is unpacked."""

import io
import re
import stat
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from worldloom.errors import WorldloomError
from worldloom.universe import limits
from worldloom.universe.diagnostics import PackError
from worldloom.universe.source import PackSource
from worldloom.universe.stored import read_pack

__all__ = ["new_folder", "unzip", "zipped"]

_ENCRYPTED = 0x1
_FINDER_LITTER = "__MACOSX"


def zipped(source: PackSource) -> bytes:
    """The files that the compiler reads, inherited ones included, in a folder named after the pack.
    The same files always give the same bytes."""
    buffer, top = io.BytesIO(), re.sub(r"[^\w-]+", "-", source.name) or "pack"
    with ZipFile(buffer, "w") as archive:
        for file, content in source.files.items():
            if len(content) > limits.FILE_BYTES:  # only its beginning was read
                raise WorldloomError(f"{file} is too large to be part of a pack")
            entry = ZipInfo(f"{top}/{file}")
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return buffer.getvalue()


def unzip(path: Path, folder: Path) -> None:
    """Make a new or empty folder the pack that an archive holds. If that fails, nothing is left behind."""
    try:
        if path.stat().st_size > limits.ARCHIVE_BYTES:
            raise WorldloomError(f"{path.name} is larger than {limits.ARCHIVE_BYTES // 10**6} MB, which no pack is")
        with ZipFile(path) as archive:
            places = _places(archive.infolist(), path.name)
            with new_folder(folder) as draft:
                for entry, place in places.items():
                    (draft / place).parent.mkdir(parents=True, exist_ok=True)
                    with (draft / place).open("xb") as file, archive.open(entry) as packed:
                        file.write(packed.read(entry.file_size))
                read_pack(draft)
    except PackError:
        hint = "It needs bars.yaml, affordances.yaml and substrate.yaml, or gym.yaml, at its top or in one folder."
        raise WorldloomError(f"{path.name} does not hold one pack. {hint}") from None
    except (BadZipFile, EOFError, NotImplementedError, ValueError, zlib.error) as error:
        raise WorldloomError(f"{path.name} is damaged, or is not a zip file: {error}") from None
    except OSError as error:
        raise WorldloomError(f"cannot unzip {path} into {folder}: {error.strerror}") from None


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A draft to fill, which then takes the place of an absent or empty folder in one step."""
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(None, "something of that name exists already")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        (draft := Path(scratch, folder.name)).mkdir()
        yield draft
        if folder.exists():
            folder.rmdir()
        draft.rename(folder)


def _places(entries: list[ZipInfo], name: str) -> dict[ZipInfo, PurePosixPath]:
    """Where each file goes within the pack, leaving out a folder that holds them all."""
    if len(entries) > limits.ARCHIVE_ENTRIES or sum(entry.file_size for entry in entries) > limits.ARCHIVE_BYTES:
        most = f"{limits.ARCHIVE_ENTRIES:,} files or {limits.ARCHIVE_BYTES // 10**6} MB"
        raise WorldloomError(f"{name} holds more than {most}, which no pack does")
    for entry in entries:
        if fault := _fault(entry):
            raise WorldloomError(f"{name} is refused: its entry {entry.filename[:200]!r} {fault}")
    places = {entry: _path(entry) for entry in entries if not entry.filename.endswith(("/", "\\"))}
    places = {entry: place for entry, place in places.items() if place.parts[0] != _FINDER_LITTER}
    tops = {place.parts[0] if len(place.parts) > 1 else "" for place in places.values()}
    return {entry: place.relative_to(*tops) for entry, place in places.items()} if len(tops) == 1 else places


def _fault(entry: ZipInfo) -> str | None:
    """Names are judged as Windows would read them too, where ".. " climbs and "c:" is a drive."""
    path = _path(entry)
    if path.is_absolute() or any(":" in part or not part.strip(". ") for part in path.parts or [""]):
        return "would not lie inside the folder"
    if len(path.parts) > limits.NESTING:
        return "lies too many folders deep"
    if stat.S_ISLNK(entry.external_attr >> 16):
        return "is a link"
    if entry.flag_bits & _ENCRYPTED:
        return "needs a password"
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # Only these are read in bounded memory.
        return "is compressed in an unusual way"
    return None


def _path(entry: ZipInfo) -> PurePosixPath:
    return PurePosixPath(entry.filename.replace("\\", "/"))
