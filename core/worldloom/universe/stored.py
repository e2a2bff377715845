"""Read a pack in today's format, whichever release stored it in a run or a sweep.

A run that several releases trained holds packs of several formats, so each version has a file that gives its own.
"""

import json
from dataclasses import replace
from pathlib import Path

from worldloom.universe import limits
from worldloom.universe.diagnostics import Diagnostic, PackError
from worldloom.universe.migrations import migrated
from worldloom.universe.source import RUN_FORMAT, RUN_MANIFEST, PackReference, PackSource, read_as_written

FORMAT_FILE = "format.json"
"""In each of a run's `packs/N`, from format 2 on."""
SWEEP_STATE, SWEEP_PACK = "sweep.json", "pack"
"""A sweep keeps its pack in `pack/<name>`."""


def read_pack(reference: PackReference) -> PackSource:
    """Read the pack that a user named. A path that exists wins over a bundled name."""
    source = read_as_written(reference)
    return migrated(replace(source, run_format=_format_of(source)))


def write_format(folder: Path) -> None:
    """Mark the folder of a run's pack as being in today's format."""
    (folder / FORMAT_FILE).write_text(json.dumps({"format": RUN_FORMAT}) + "\n", encoding="utf-8")


def _format_of(source: PackSource) -> int:
    """A pack without a format of its own has that of the run or sweep that holds it, and else today's."""
    home = source.folder.parent.parent
    if source.run:
        records = [source.folder / FORMAT_FILE, home / RUN_MANIFEST]
    elif source.folder.parent.name == SWEEP_PACK and (home / SWEEP_STATE).is_file():
        records = [home / SWEEP_STATE]
    else:
        return RUN_FORMAT
    for record in records:
        if (found := _format_in(record)) is None:
            continue
        if found > RUN_FORMAT:
            message = f"{record} is in run format {found}, and this Worldloom reads up to format {RUN_FORMAT}"
            raise PackError([Diagnostic("error", "LATER_FORMAT", message, record.name, 1, 1, "update Worldloom")])
        return found
    return 1


def _format_in(record: Path) -> int | None:
    """None if the file is missing or damaged."""
    if not record.is_file():
        return None
    try:
        with record.open("rb") as file:
            found = json.loads(file.read(limits.ARCHIVE_BYTES))["format"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None
    return found if isinstance(found, int) and found >= 1 else None
