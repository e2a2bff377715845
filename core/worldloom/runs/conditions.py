"""Collect everything but the seed that a run's result depends on, and find how two runs differ in it."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from worldloom.errors import WorldloomError
from worldloom.migrations import migrate
from worldloom.ownership import DEMONSTRATIONS
from worldloom.runs.checkpoints import Checkpoint, Standing
from worldloom.runs.demonstrations import read_demonstrations
from worldloom.runs.run import Run
from worldloom.universe.differences import Difference

_SAME_LENGTH = 0.1
"""Step counts that differ by at most this fraction of the larger count as the same."""
_SAME_TIME, _SAME_LENGTH_IN_THAT_TIME = 0.02, 1 / 3
"""Runs with one budget of seconds take different numbers of steps, as the machine is more or less busy."""


class Event(NamedTuple):
    """An edit, or a forced, held or released stage: something that the user did to a run during training."""

    step: int
    text: str

    def __str__(self) -> str:
        return f"{self.text} at step {self.step:,}"


@dataclass(frozen=True)
class Conditions:
    """A run's experimental conditions: its learner, settings, packs, origins, interventions and length."""

    method: str
    settings: dict[str, Any]
    """The learner's settings as the run began, by their dotted paths."""
    packs: tuple[str, ...]
    """The hash of each version of the pack."""
    origins: tuple[str, ...]
    """Phrases for the weights and demonstrations that it began with."""
    events: tuple[Event, ...]
    steps: int
    seconds: float

    @classmethod
    def of(cls, run: Run) -> Self:
        """Read a run's conditions as of its newest intact checkpoint."""
        try:
            steps, standing = (newest := run.checkpoint()).steps, newest.standing
        except WorldloomError:
            steps, standing, newest = 0, Standing(), None
        run.source()  # refuses a run whose packs are not as it stored them
        events = sorted(_events(run, standing, newest), key=lambda event: event.step)
        return cls(
            method=run.manifest.method,
            settings=dict(_flattened(run.manifest.settings)),
            packs=tuple(run.universe(version).hash for version in range(1, run.pack_versions()[-1] + 1)),
            origins=tuple(_origins(run)),
            events=tuple(events),
            steps=steps,
            seconds=standing.seconds,
        )

    @property
    def history(self) -> list[str]:
        return [*self.origins, *map(str, self.events)]

    def matches(self, other: "Conditions") -> bool:
        """Whether two runs can stand as seeds of one experiment."""
        margin = _SAME_LENGTH * max(self.steps, other.steps)
        return (
            (self.method, self.packs, self.origins) == (other.method, other.packs, other.origins)
            and not self.settings_changed_in(other)
            and self.is_as_long_as(other)
            and [event.text for event in self.events] == [event.text for event in other.events]
            and all(abs(own.step - its.step) <= margin for own, its in zip(self.events, other.events, strict=True))
        )

    def changes_in(self, other: "Conditions") -> list[str]:
        """Return a phrase for each difference in another run, apart from its pack and its history."""
        method = [f"learner {self.method} → {other.method}"] * (self.method != other.method)
        length = [f"steps {self.steps:,} → {other.steps:,}"] * (not self.is_as_long_as(other))
        return [*method, *length, *(f"setting {change}" for change in self.settings_changed_in(other))]

    def is_as_long_as(self, other: "Conditions") -> bool:
        is_same_time = abs(self.seconds - other.seconds) < _SAME_TIME * self.seconds
        share = _SAME_LENGTH_IN_THAT_TIME if is_same_time else _SAME_LENGTH
        return abs(self.steps - other.steps) <= share * max(self.steps, other.steps)

    def settings_changed_in(self, other: "Conditions") -> list[Difference]:
        """Return the settings that differ, among those that both have. Other learners or releases have others."""
        return [
            Difference((path,), value, other.settings[path])
            for path, value in self.settings.items()
            if other.settings.get(path, value) != value
        ]


def _flattened(settings: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield each setting with its dotted path. A `most_worlds` of 0 becomes None, as both mean no growth."""

    def leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
        if isinstance(value, dict):
            for key, member in value.items():
                yield from leaves(member, (*path, key))
        else:
            yield ".".join(path), value

    return leaves(settings | {"most_worlds": settings.get("most_worlds") or None}, ())


def _origins(run: Run) -> Iterator[str]:
    manifest = run.manifest
    for verb, origin in (("began with the weights of", manifest.weights_from), ("forked from", manifest.forked_from)):
        if origin:
            yield f"{verb} {origin[0]} at step {origin[1]:,}"
    if manifest.demonstrations:
        shown = read_demonstrations(run.path / DEMONSTRATIONS, lambda _: None)
        checksum = zlib.crc32(b"".join(sorted(demonstration.actions.tobytes() for demonstration in shown)))
        yield f"demonstrations: {manifest.demonstrations}, with the checksum {checksum:08x}"


def _events(run: Run, standing: Standing, newest: Checkpoint | None) -> list[Event]:
    def is_held() -> bool:
        with suppress(WorldloomError, KeyError):
            return bool(newest and len(run.universe().stages) > 1 and newest.load("training")["curriculum"]["held"])
        return False

    marks = []
    with suppress(WorldloomError):  # Scores can be compared without the metrics.
        marks = run.read_marks()
    stages_at_start = [mark.text for mark in marks if mark.kind == "stage" and mark.step == 0]
    steering = migrate("steering", list(standing.steering), run.manifest.format, stages_at_start, is_held)
    edits = [Event(mark.step, f"edited ({mark.text})") for mark in marks if mark.kind == "edit"]
    return [*(Event(*each) for each in steering), *edits]
