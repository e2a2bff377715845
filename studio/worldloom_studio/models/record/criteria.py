"""Switch recording and its criteria on and off in training.yaml."""

from dataclasses import dataclass

from worldloom.universe import PackSource, editing
from worldloom.universe.findings import PackPath
from worldloom.universe.schema.recording import Recording
from worldloom_studio.models.workspace.document import Document

RECORDING: PackPath = ("training", "recording")

_INITIAL_INTERVAL = 10
"""A short interval, because the first of many worlds plays only a few dozen episodes in a short run."""


@dataclass(frozen=True)
class CriterionRow:
    key: str
    title: str
    description: str
    settings: tuple[str, ...]

    @property
    def path(self) -> PackPath:
        return (*RECORDING, "criteria", self.key)

    def is_enabled(self, recording: Recording) -> bool:
        return bool(getattr(recording.criteria, self.key).enabled)

    def keys(self, recording: Recording) -> list[str]:
        """Return the criterion's keys as the pack spells them, since two spellings of one must agree."""
        section = getattr(recording.criteria, self.key)
        spellings = getattr(section, "spellings", {})
        written = {first: second for second, first in spellings.items() if getattr(section, second) is not None}
        return [written.get(key, key) for key in self.settings]


CRITERIA = (
    CriterionRow("periodic", "Periodic", "One episode in so many.", ("interval",)),
    CriterionRow(
        "stage_transitions",
        "Stage transitions",
        "Episodes before and after a change of stage.",
        ("record_before", "record_after"),
    ),
    CriterionRow(
        "performance",
        "Performance",
        "The best and worst returns among the latest episodes.",
        ("top_percent", "bottom_percent", "window"),
    ),
    CriterionRow(
        "stage_boundaries", "Stage boundaries", "The first and last episodes of a stage.", ("first_n", "last_n")
    ),
)


def recording_of(document: Document) -> Recording | None:
    """Return the draft's `recording` section, or None while the pack has never parsed."""
    return document.draft.pack.training.recording if document.draft.pack else None


def records_anything(recording: Recording | None) -> bool:
    return recording is not None and recording.enabled and any(one.is_enabled(recording) for one in CRITERIA)


def set_recording_enabled(document: Document, enabled: bool) -> None:
    """Switch recording on or off. If no criterion is enabled, the periodic one comes on with it."""
    recording, periodic = recording_of(document), CRITERIA[0].path
    values: dict[PackPath, object] = {(*RECORDING, "enabled"): enabled}
    if enabled and recording and not any(one.is_enabled(recording) for one in CRITERIA):
        values[*periodic, "enabled"] = True
        if "interval" not in recording.criteria.periodic.model_fields_set:
            values[*periodic, "interval"] = _INITIAL_INTERVAL
    _put(document, f"switch recording {'on' if enabled else 'off'}", values)


def set_criterion_enabled(document: Document, criterion: CriterionRow, enabled: bool) -> None:
    """Switch a criterion on or off. Switching one on also switches recording on."""
    values: dict[PackPath, object] = {(*RECORDING, "enabled"): True} if enabled else {}
    _put(document, f"change {criterion.title.lower()} recording", values | {(*criterion.path, "enabled"): enabled})


def _put(document: Document, label: str, values: dict[PackPath, object]) -> None:
    def edit(source: PackSource) -> PackSource:
        for path, value in values.items():
            source = editing.put(source, path, value)
        return source

    document.apply_edit(label, edit, RECORDING)
