"""Switch recording and its criteria on and off in training.yaml."""

from dataclasses import dataclass

from worldloom.universe import PackSource, editing
from worldloom.universe.findings import Path
from worldloom.universe.schema.recording import Recording
from worldloom_studio.models.document import Document

RECORDING: Path = ("training", "recording")

_FIRST_INTERVAL = 10
"""A short interval, because the first of many worlds plays only a few dozen episodes in a short run."""


@dataclass(frozen=True)
class Criterion:
    key: str
    title: str
    about: str
    settings: tuple[str, ...]

    @property
    def path(self) -> Path:
        return (*RECORDING, "criteria", self.key)

    def is_on(self, recording: Recording) -> bool:
        return bool(getattr(recording.criteria, self.key).enabled)

    def keys(self, recording: Recording) -> list[str]:
        """Return the criterion's keys as the pack spells them, since two spellings of one must agree."""
        section = getattr(recording.criteria, self.key)
        spellings = getattr(section, "spellings", {})
        written = {first: second for second, first in spellings.items() if getattr(section, second) is not None}
        return [written.get(key, key) for key in self.settings]


CRITERIA = (
    Criterion("periodic", "Periodic", "One episode in so many.", ("interval",)),
    Criterion(
        "stage_transitions",
        "Stage transitions",
        "Episodes before and after a change of stage.",
        ("record_before", "record_after"),
    ),
    Criterion(
        "performance",
        "Performance",
        "The best and worst returns among the latest episodes.",
        ("top_percent", "bottom_percent", "window"),
    ),
    Criterion("stage_boundaries", "Stage boundaries", "The first and last episodes of a stage.", ("first_n", "last_n")),
)


def recording_of(document: Document) -> Recording | None:
    """Return the draft's `recording` section, or None while the pack has never parsed."""
    return document.draft.pack.training.recording if document.draft.pack else None


def keeps_any(recording: Recording | None) -> bool:
    return recording is not None and recording.enabled and any(one.is_on(recording) for one in CRITERIA)


def switch_recording(document: Document, on: bool) -> None:
    """Switch recording on or off. If no criterion is enabled, the periodic one comes on with it."""
    recording, periodic = recording_of(document), CRITERIA[0].path
    values: dict[Path, object] = {(*RECORDING, "enabled"): on}
    if on and recording and not any(one.is_on(recording) for one in CRITERIA):
        values[*periodic, "enabled"] = True
        if "interval" not in recording.criteria.periodic.model_fields_set:
            values[*periodic, "interval"] = _FIRST_INTERVAL
    _put(document, f"switch recording {'on' if on else 'off'}", values)


def switch_criterion(document: Document, criterion: Criterion, on: bool) -> None:
    """Switch a criterion on or off. Switching one on also switches recording on."""
    values: dict[Path, object] = {(*RECORDING, "enabled"): True} if on else {}
    _put(document, f"change {criterion.title.lower()} recording", values | {(*criterion.path, "enabled"): on})


def _put(document: Document, label: str, values: dict[Path, object]) -> None:
    def edit(source: PackSource) -> PackSource:
        for path, value in values.items():
            source = editing.put(source, path, value)
        return source

    document.change(label, edit, RECORDING)
