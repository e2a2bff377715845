"""Zip and unzip a pack for sharing.

An archive is untrusted, so all of its entries are checked before any is unpacked.
"""

import io
import re
import stat
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from worldloom.errors import WorldloomError
from worldloom.files import clear_abandoned_drafts, draft_in, move, remove
from worldloom.ownership import RUN_MANIFEST, refuse_if_owned
from worldloom.universe import limits, townlet
from worldloom.universe.diagnostics import PackError, listed
from worldloom.universe.kinds import kinds_of
from worldloom.universe.source import PackSource, stem_of
from worldloom.universe.stored import read_pack

__all__ = ["new_folder", "unzip", "zipped"]

_ENCRYPTED = 0x1
_LITTER = re.compile(r"__MACOSX|\.DS_Store|\._.*|Thumbs\.db|desktop\.ini", re.IGNORECASE)
"""Matches the files that the Finder and Explorer leave in folders."""


def zipped(source: PackSource) -> bytes:
    """Return a zip archive of the files that the compiler reads, inherited ones included.

    They lie in a folder named after the pack. The same files always give the same bytes.
    """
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
    """Unpack the archive's pack into a new or empty folder. If that fails, nothing is left behind."""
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
    except PackError as error:
        if error.diagnostics[0].code == townlet.CODE:
            raise
        hint = "It needs bars.yaml, affordances.yaml and substrate.yaml, or gym.yaml, in one folder."
        raise WorldloomError(f"{path.name} does not hold one pack. {hint}") from None
    except (BadZipFile, EOFError, NotImplementedError, ValueError, zlib.error) as error:
        raise WorldloomError(f"{path.name} is damaged, or is not a zip file: {error}") from None
    except OSError as error:
        raise WorldloomError(f"cannot unzip {path} into {folder}: {error.strerror}") from None


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder to fill, whose content then moves to `folder`, which must be absent or empty.

    If the block fails, nothing is left behind.
    """
    folder = folder.resolve()
    refuse_if_owned(folder)
    clear_abandoned_drafts(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(None, "something of that name exists already")
    folder.parent.mkdir(parents=True, exist_ok=True)
    # A folder that exists stays the same folder, since a shell may be standing in it.
    with draft_in(folder if (exists := folder.exists()) else folder.parent) as scratch:
        (draft := scratch / folder.name).mkdir(parents=True)
        yield draft
        if not exists:
            move(draft, folder)
            return
        if any(entry != scratch for entry in folder.iterdir()):
            raise FileExistsError(None, "something else was put there meanwhile")
        with ExitStack() as on_failure:
            for entry in sorted(draft.iterdir()):
                move(entry, folder / entry.name)
                on_failure.callback(remove, folder / entry.name)
            on_failure.pop_all()


def _places(entries: list[ZipInfo], name: str) -> dict[ZipInfo, PurePosixPath]:
    """Return each file's path within the pack, however many folders it was wrapped in.

    Of the files around the pack, it gets those that are not YAML, such as a README, and the actions that it inherits.
    """
    if len(entries) > limits.ARCHIVE_ENTRIES or sum(entry.file_size for entry in entries) > limits.ARCHIVE_BYTES:
        most = f"{limits.ARCHIVE_ENTRIES:,} files or {limits.ARCHIVE_BYTES // 10**6} MB"
        raise WorldloomError(f"{name} holds more than {most}, which no pack does")
    for entry in entries:
        if fault := _fault(entry):
            raise WorldloomError(f"{name} is refused: its entry {entry.filename[:200]!r} {fault}")
    paths = {entry: _path(entry) for entry in entries if not _is_folder(entry)}
    paths = {entry: path for entry, path in paths.items() if not any(map(_LITTER.fullmatch, path.parts))}
    top = _top(list(paths.values()), name)
    places = {entry: path.relative_to(top) for entry, path in paths.items() if top in path.parents}
    taken = {stem_of(place.parts[0]) or place.parts[0].casefold() for place in places.values()}
    for entry, path in paths.items():
        stem = stem_of(path.name)
        is_inherited = stem == "global_actions" and path.parent == top.parent
        is_wanted = path.parent in top.parents and (is_inherited or not stem) and path.name != RUN_MANIFEST
        if is_wanted and (key := stem or path.name.casefold()) not in taken:
            places[entry] = PurePosixPath(path.name)
            taken.add(key)
    return places


def _top(paths: list[PurePosixPath], name: str) -> PurePosixPath:
    """Return the outermost folder of the archive that holds a pack or a run."""
    files = defaultdict[PurePosixPath, list[str]](list)
    for path in paths:
        files[path.parent].append(path.name)
    packs = [folder for folder, names in files.items() if RUN_MANIFEST in names or kinds_of([*map(stem_of, names)])]
    outermost = [folder for folder in packs if not any(other in folder.parents for other in packs)]
    if len(outermost) > 1:
        raise WorldloomError(f"{name} does not hold one pack, but several: {listed(map(str, sorted(outermost)))}")
    return outermost[0] if outermost else PurePosixPath()


def _is_folder(entry: ZipInfo) -> bool:
    return entry.filename.endswith(("/", "\\"))


def _fault(entry: ZipInfo) -> str | None:
    """Return why an entry must not be unpacked, or None if it is safe.

    Names are also judged as Windows would read them, where ".. " climbs and "c:" is a drive.
    """
    path = _path(entry)
    parts = path.parts or ([] if _is_folder(entry) else [""])  # ./ is the folder itself
    if path.is_absolute() or any(":" in part or not part.strip(". ") for part in parts):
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
