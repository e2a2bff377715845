"""Collect everything but the seed that a run's result depends on, and find how two runs differ in it."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from worldloom.errors import WorldloomError
from worldloom.migrations import migrate
from worldloom.ownership import DEMONSTRATIONS
from worldloom.runs.checkpoints import Checkpoint, CheckpointSummary
from worldloom.runs.demonstrations import read_demonstrations
from worldloom.runs.run import Run
from worldloom.universe.diff import Difference

_STEPS_TOLERANCE = 0.1
"""Step counts that differ by at most this fraction of the larger count as the same."""
_SECONDS_TOLERANCE, _TIMED_STEPS_TOLERANCE = 0.02, 1 / 3
"""Runs with one budget of seconds take different numbers of steps, as the machine is more or less busy."""


class Intervention(NamedTuple):
    """An edit, or a forced, held or released stage: something that the user did to a run during training."""

    step: int
    text: str

    def __str__(self) -> str:
        return f"{self.text} at step {self.step:,}"


@dataclass(frozen=True)
class RunConditions:
    """A run's experimental conditions: its learner, settings, packs, origins, interventions and length."""

    method: str
    settings: dict[str, Any]
    """The learner's settings as the run began, by their dotted paths."""
    pack_hashes: tuple[str, ...]
    """The hash of each version of the pack."""
    origins: tuple[str, ...]
    """Phrases for the weights and demonstrations that it began with."""
    interventions: tuple[Intervention, ...]
    steps: int
    seconds: float

    @classmethod
    def of(cls, run: Run) -> Self:
        """Read a run's conditions as of its newest intact checkpoint."""
        try:
            steps, summary = (newest := run.checkpoint()).steps, newest.summary
        except WorldloomError:
            steps, summary, newest = 0, CheckpointSummary(), None
        run.source()  # refuses a run whose packs are not as it stored them
        interventions = sorted(_interventions(run, summary, newest), key=lambda intervention: intervention.step)
        return cls(
            method=run.manifest.method,
            settings=dict(_flatten_settings(run.manifest.settings)),
            pack_hashes=tuple(run.universe(version).hash for version in range(1, run.pack_versions()[-1] + 1)),
            origins=tuple(_origins(run)),
            interventions=tuple(interventions),
            steps=steps,
            seconds=summary.seconds,
        )

    @property
    def history(self) -> list[str]:
        return [*self.origins, *map(str, self.interventions)]

    def matches(self, other: "RunConditions") -> bool:
        """Whether two runs can stand as seeds of one experiment."""
        margin = _STEPS_TOLERANCE * max(self.steps, other.steps)
        return (
            (self.method, self.pack_hashes, self.origins) == (other.method, other.pack_hashes, other.origins)
            and not self.changed_settings(other)
            and self.is_as_long_as(other)
            and [intervention.text for intervention in self.interventions]
            == [intervention.text for intervention in other.interventions]
            and all(
                abs(own.step - its.step) <= margin
                for own, its in zip(self.interventions, other.interventions, strict=True)
            )
        )

    def describe_changes(self, other: "RunConditions") -> list[str]:
        """Return a phrase for each difference in another run, apart from its pack and its history."""
        method = [f"learner {self.method} → {other.method}"] * (self.method != other.method)
        length = [f"steps {self.steps:,} → {other.steps:,}"] * (not self.is_as_long_as(other))
        return [*method, *length, *(f"setting {change}" for change in self.changed_settings(other))]

    def is_as_long_as(self, other: "RunConditions") -> bool:
        is_same_time = abs(self.seconds - other.seconds) < _SECONDS_TOLERANCE * self.seconds
        tolerance = _TIMED_STEPS_TOLERANCE if is_same_time else _STEPS_TOLERANCE
        return abs(self.steps - other.steps) <= tolerance * max(self.steps, other.steps)

    def changed_settings(self, other: "RunConditions") -> list[Difference]:
        """Return the settings that differ, among those that both have. Other learners or releases have others."""
        return [
            Difference((path,), value, other.settings[path])
            for path, value in self.settings.items()
            if other.settings.get(path, value) != value
        ]


def _flatten_settings(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each setting with its dotted path."""
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flatten_settings(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _origins(run: Run) -> Iterator[str]:
    manifest = run.manifest
    for verb, origin in (("began with the weights of", manifest.weights_from), ("forked from", manifest.forked_from)):
        if origin:
            yield f"{verb} {origin[0]} at step {origin[1]:,}"
    if manifest.demonstrations:
        demonstrations = read_demonstrations(run.path / DEMONSTRATIONS, lambda _: None)
        checksum = zlib.crc32(b"".join(sorted(demonstration.actions.tobytes() for demonstration in demonstrations)))
        yield f"demonstrations: {manifest.demonstrations}, with the checksum {checksum:08x}"


def _interventions(run: Run, summary: CheckpointSummary, newest: Checkpoint | None) -> list[Intervention]:
    def is_held() -> bool:
        with suppress(WorldloomError, KeyError):
            return bool(newest and len(run.universe().stages) > 1 and newest.load("training")["curriculum"]["held"])
        return False

    marks = []
    with suppress(WorldloomError):  # Scores can be compared without the metrics.
        marks = run.read_marks()
    stages_at_start = [mark.text for mark in marks if mark.kind == "stage" and mark.step == 0]
    stage_commands = migrate("steering", list(summary.stage_commands), run.manifest.format, stages_at_start, is_held)
    edits = [Intervention(mark.step, f"edited ({mark.text})") for mark in marks if mark.kind == "edit"]
    return [*(Intervention(*each) for each in stage_commands), *edits]
