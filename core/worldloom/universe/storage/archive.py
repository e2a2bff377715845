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
from worldloom.files import move, remove, remove_stale_temporaries, temporary_path_in
from worldloom.ownership import RUN_MANIFEST, refuse_if_owned
from worldloom.universe import limits
from worldloom.universe.diagnostics import PackError, join_names
from worldloom.universe.kinds import describe_required_files, detect_kinds, kind_names
from worldloom.universe.source import townlet
from worldloom.universe.source.pack_source import PackSource, stem_of
from worldloom.universe.storage.stored import read_pack

__all__ = ["staged_folder", "unzip_pack", "zip_pack"]

_ENCRYPTED = 0x1
_OS_JUNK = re.compile(r"__MACOSX|\.DS_Store|\._.*|Thumbs\.db|desktop\.ini", re.IGNORECASE)
"""Matches the files that the Finder and Explorer leave in folders."""


def zip_pack(source: PackSource) -> bytes:
    """Return a zip archive of the files that the compiler reads, inherited ones included.

    They lie in a folder named after the pack. The same files always give the same bytes.
    """
    buffer, root = io.BytesIO(), re.sub(r"[^\w-]+", "-", source.name) or "pack"
    with ZipFile(buffer, "w") as archive:
        for file, content in source.files.items():
            if len(content) > limits.FILE_BYTES:  # only its beginning was read
                raise WorldloomError(f"{file} is too large to be part of a pack")
            entry = ZipInfo(f"{root}/{file}")
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return buffer.getvalue()


def unzip_pack(path: Path, folder: Path) -> None:
    """Unpack the archive's pack into a new or empty folder. If that fails, nothing is left behind."""
    try:
        if path.stat().st_size > limits.ARCHIVE_BYTES:
            raise WorldloomError(f"{path.name} is larger than {limits.ARCHIVE_BYTES // 10**6} MB, which no pack is")
        with ZipFile(path) as archive:
            destinations = _destinations(archive.infolist(), path.name)
            with staged_folder(folder) as draft:
                for entry, destination in destinations.items():
                    (draft / destination).parent.mkdir(parents=True, exist_ok=True)
                    with (draft / destination).open("xb") as file, archive.open(entry) as packed:
                        file.write(packed.read(entry.file_size))
                read_pack(draft)
    except PackError as error:
        if error.diagnostics[0].code == townlet.ERROR_CODE:
            raise
        hint = f"It needs, in one folder, {describe_required_files()}."
        raise WorldloomError(f"{path.name} does not hold one pack. {hint}") from None
    except (BadZipFile, EOFError, NotImplementedError, ValueError, zlib.error) as error:
        raise WorldloomError(f"{path.name} is damaged, or is not a zip file: {error}") from None
    except OSError as error:
        raise WorldloomError(f"cannot unzip {path} into {folder}: {error.strerror}") from None


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder to fill, whose content then moves to `folder`, which must be absent or empty.

    If the block fails, nothing is left behind.
    """
    folder = folder.resolve()
    refuse_if_owned(folder)
    remove_stale_temporaries(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(None, "something of that name exists already")
    folder.parent.mkdir(parents=True, exist_ok=True)
    # A folder that exists stays the same folder, since a shell may be standing in it.
    with temporary_path_in(folder if (exists := folder.exists()) else folder.parent) as scratch:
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


def _destinations(entries: list[ZipInfo], name: str) -> dict[ZipInfo, PurePosixPath]:
    """Return each file's path within the pack, however many folders it was wrapped in.

    Of the files around the pack, it gets those that are not YAML, such as a README, and those that it inherits.
    """
    if len(entries) > limits.ARCHIVE_ENTRIES or sum(entry.file_size for entry in entries) > limits.ARCHIVE_BYTES:
        most = f"{limits.ARCHIVE_ENTRIES:,} files or {limits.ARCHIVE_BYTES // 10**6} MB"
        raise WorldloomError(f"{name} holds more than {most}, which no pack does")
    for entry in entries:
        if reason := _unsafe_reason(entry):
            raise WorldloomError(f"{name} is refused: its entry {entry.filename[:200]!r} {reason}")
    paths = {entry: _entry_path(entry) for entry in entries if not _is_folder(entry)}
    paths = {entry: path for entry, path in paths.items() if not any(map(_OS_JUNK.fullmatch, path.parts))}
    root = _pack_root(list(paths.values()), name)
    destinations = {entry: path.relative_to(root) for entry, path in paths.items() if root in path.parents}
    taken = {stem_of(destination.parts[0]) or destination.parts[0].casefold() for destination in destinations.values()}
    inherited = {stem for kind in detect_kinds(taken) for stem in kind.inherited}
    for entry, path in paths.items():
        stem = stem_of(path.name)
        is_inherited = stem in inherited and path.parent == root.parent
        is_wanted = path.parent in root.parents and (is_inherited or not stem) and path.name != RUN_MANIFEST
        if is_wanted and (key := stem or path.name.casefold()) not in taken:
            destinations[entry] = PurePosixPath(path.name)
            taken.add(key)
    return destinations


def _pack_root(paths: list[PurePosixPath], name: str) -> PurePosixPath:
    """Return the outermost folder of the archive that holds a pack or a run."""
    files = defaultdict[PurePosixPath, list[str]](list)
    for path in paths:
        files[path.parent].append(path.name)
    packs = [folder for folder, names in files.items() if RUN_MANIFEST in names or kind_names([*map(stem_of, names)])]
    outermost = [folder for folder in packs if not any(other in folder.parents for other in packs)]
    if len(outermost) > 1:
        raise WorldloomError(f"{name} does not hold one pack, but several: {join_names(map(str, sorted(outermost)))}")
    return outermost[0] if outermost else PurePosixPath()


def _is_folder(entry: ZipInfo) -> bool:
    return entry.filename.endswith(("/", "\\"))


def _unsafe_reason(entry: ZipInfo) -> str | None:
    """Return why an entry must not be unpacked, or None if it is safe.

    Names are also judged as Windows would read them, where ".. " climbs and "c:" is a drive.
    """
    path = _entry_path(entry)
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


def _entry_path(entry: ZipInfo) -> PurePosixPath:
    return PurePosixPath(entry.filename.replace("\\", "/"))
