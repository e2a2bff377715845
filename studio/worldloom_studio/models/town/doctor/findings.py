"""Locate the doctor's findings in the current text, and apply their remedies."""

from worldloom.errors import WorldloomError
from worldloom.kinds.town.doctor.diagnosis import Finding, Remedy
from worldloom.universe import PackSource, editing
from worldloom_studio.models.workspace.pack_store import differing_files, with_files_from
from worldloom_studio.models.workspace.workspace import Workspace


def finding_location(finding: Finding, workspace: Workspace) -> tuple[str, int | None]:
    """Return a finding's file and line. The line is None if the pack lacks that file."""
    document = workspace.document
    file = document.source.file_name(str(finding.path[0]))
    if not (content := document.content(file)):
        return file, None
    return file, content.count("\n", 0, editing.locate(document.source, finding.path).start) + 1


def is_path_current(finding: Finding, examined: PackSource, workspace: Workspace) -> bool:
    """Whether a finding's path still leads to the same entry. After an edit, a list's index may be another's."""
    source, path = workspace.document.source, finding.path
    entry = path[: next((depth for depth, key in enumerate(path, 1) if isinstance(key, int)), 1)]
    before, now = editing.raw_value(examined, entry), editing.raw_value(source, entry)
    if isinstance(before, dict) and isinstance(now, dict):
        return bool(before.get("name") == now.get("name"))
    return bool(before == now)


def can_apply_remedy(remedy: Remedy, examined: PackSource, workspace: Workspace) -> bool:
    """Whether the files that a remedy rewrites are still as they were examined."""
    return not {*differing_files(remedy.source, examined)} & {*differing_files(workspace.document.source, examined)}


def apply_remedy(remedy: Remedy, examined: PackSource, workspace: Workspace) -> None:
    """Apply a remedy as one undo step."""
    if not can_apply_remedy(remedy, examined, workspace):
        raise WorldloomError("The text has changed since it was examined. Examine it again first.")
    files = differing_files(remedy.source, examined)
    workspace.document.replace_source(
        with_files_from(remedy.source, workspace.document.source, files), f'"{remedy.label}"'
    )
    if files:
        workspace.document.show_file(files[0])
