"""Read a pack in today's format, whichever release stored it in a run or a sweep.

A run that several releases trained holds packs of several formats, so each version has a file that gives its own.
It also has a zipped copy, which shows any later change and can undo it.
"""

import json
import zlib
from dataclasses import replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from worldloom.files import is_link
from worldloom.migrations import FORMAT
from worldloom.ownership import PACK_FORMAT, PACK_ORIGINAL, RUN_MANIFEST, SWEEP_PACK, SWEEP_STATE, refuse_links
from worldloom.universe import limits
from worldloom.universe.diagnostics import Diagnostic, PackError
from worldloom.universe.source.pack_source import PackReference, PackSource, read_unmigrated
from worldloom.universe.storage.migrations import migrate_pack


def read_pack(reference: PackReference) -> PackSource:
    """Read the pack that a user named. A path that exists wins over a bundled name."""
    source = read_unmigrated(reference)
    if source.run:
        _refuse_if_changed(source)
    return migrate_pack(replace(source, run_format=_stored_format(source)))


def write_format(folder: Path) -> None:
    """Mark the folder of a run's pack as being in today's format."""
    (folder / PACK_FORMAT).write_text(json.dumps({"format": FORMAT}) + "\n", encoding="utf-8")


def write_original(source: PackSource, folder: Path) -> None:
    """Write the zipped copy of a run's pack, by which a later change is noticed."""
    with ZipFile(folder / PACK_ORIGINAL, "x") as archive:
        for file, content in source.files.items():
            archive.writestr(ZipInfo(file), content, ZIP_DEFLATED)


def _refuse_if_changed(source: PackSource) -> None:
    """Raise PackError if a run's pack differs from its zipped original.

    Line endings that a checkout on Windows changed do not count. A pack of format 1 has no original.
    """
    original = source.folder / PACK_ORIGINAL
    refuse_links([original])
    try:
        with ZipFile(original) as archive:
            checksums = {entry.filename: entry.CRC for entry in archive.infolist()}
    except FileNotFoundError:
        return
    except (BadZipFile, NotImplementedError, OSError, ValueError):
        raise _changed_error(
            f"{original} is damaged", original.name, "delete it, if you trust the files beside it"
        ) from None
    restore = f"restore it from {PACK_ORIGINAL} beside it. To try a change, use --set, or `worldloom new --from RUN`"
    for file in sorted({*checksums, *source.files}):
        path, content = source.folder / file, source.files.get(file)
        if content is None:
            raise _changed_error(f"{path} is missing", file, f"restore it from {PACK_ORIGINAL} in that folder")
        if file not in checksums:
            raise _changed_error(f"{path} was added after the run stored its pack", file, "move it out of the run")
        unix = content.replace(b"\r\n", b"\n")
        if checksums[file] not in map(zlib.crc32, (content, unix, unix.replace(b"\n", b"\r\n"))):
            raise _changed_error(f"{path} has been changed since the run stored it", file, restore)


def _changed_error(message: str, file: str, hint: str) -> PackError:
    return PackError([Diagnostic("error", "CHANGED_IN_RUN", message, file, 1, 1, hint)])


def _stored_format(source: PackSource) -> int:
    """Return a pack's format: its own, or else that of the run or sweep that holds it, or else today's."""
    owner_folder = source.folder.parent.parent
    if source.run:
        records = [source.folder / PACK_FORMAT, owner_folder / RUN_MANIFEST]
    elif source.folder.parent.name == SWEEP_PACK and (owner_folder / SWEEP_STATE).is_file():
        records = [owner_folder / SWEEP_STATE]
    else:
        return FORMAT
    for record in records:
        if (found := _read_format(record)) is None:
            continue
        if found > FORMAT:
            message = f"{record} is in run format {found}, and this Worldloom reads up to format {FORMAT}"
            raise PackError([Diagnostic("error", "LATER_FORMAT", message, record.name, 1, 1, "update Worldloom")])
        return found
    return 1


def _read_format(record: Path) -> int | None:
    """Return the format that a JSON file states, or None if the file is missing or damaged."""
    if is_link(record) or not record.is_file():
        return None
    try:
        with record.open("rb") as file:
            found = json.loads(file.read(limits.ARCHIVE_BYTES))["format"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None
    return found if isinstance(found, int) and found >= 1 else None
