"""Locate the doctor's findings in the current text, and apply their remedies."""

from worldloom.analysis.doctor.diagnosis import Finding, Remedy
from worldloom.errors import WorldloomError
from worldloom.universe import PackSource, editing
from worldloom_studio.models.desk import Desk
from worldloom_studio.models.store import differing, with_files_of


def place_of(finding: Finding, desk: Desk) -> tuple[str, int | None]:
    """Return a finding's file and line. The line is None if the pack lacks that file."""
    document = desk.document
    file = document.source.file_name(str(finding.path[0]))
    if not (content := document.content(file)):
        return file, None
    return file, content.count("\n", 0, editing.locate(document.source, finding.path).start) + 1


def is_still_there(finding: Finding, examined: PackSource, desk: Desk) -> bool:
    """Whether a finding's path still leads to the same entry. After an edit, a list's index may be another's."""
    source, path = desk.document.source, finding.path
    entry = path[: next((depth for depth, key in enumerate(path, 1) if isinstance(key, int)), 1)]
    before, now = editing.written(examined, entry), editing.written(source, entry)
    if isinstance(before, dict) and isinstance(now, dict):
        return bool(before.get("name") == now.get("name"))
    return bool(before == now)


def fits(remedy: Remedy, examined: PackSource, desk: Desk) -> bool:
    """Whether the files that a remedy rewrites are still as they were examined."""
    return not {*differing(remedy.source, examined)} & {*differing(desk.document.source, examined)}


def apply_remedy(remedy: Remedy, examined: PackSource, desk: Desk) -> None:
    """Apply a remedy as one undo step."""
    if not fits(remedy, examined, desk):
        raise WorldloomError("The text has changed since it was examined. Examine it again first.")
    files = differing(remedy.source, examined)
    desk.document.adopt(with_files_of(remedy.source, desk.document.source, files), f'"{remedy.label}"')
    if files:
        desk.document.show(files[0])
