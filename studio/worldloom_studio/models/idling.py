"""Simulate an agent that only waits, on a background thread, to plot how its meters run down."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from worldloom.runs import Mark
from worldloom.universe import PackSource, check
from worldloom.universe.town.town import Town
from worldloom.worlds import open_world
from worldloom_studio.models.chart import Chart, Line
from worldloom_studio.models.curve import Curve, Trace
from worldloom_studio.models.job import Job
from worldloom_studio.models.wording import counted

_MOST_STEPS = 5_000
_MOST_LINES = 8
"""With more meters than this, colours repeat, so the plot shows only a few, with a legend."""
_FEW_LINES = 3


class _MeterChart(Chart):
    def scale(self, traces: Sequence[Trace], *, is_whole: bool) -> list[float]:
        """Return ticks from empty to full, so that the axis stays still while a slider is dragged."""
        return [0, 0.5, 1] if is_whole else super().scale(traces, is_whole=False)


@dataclass(frozen=True, eq=False)
class IdleLife:
    meters: tuple[str, ...]
    history: np.ndarray
    """Each meter's value at each step, shape [steps + 1, meters]."""
    death: str | None
    """The cause of death, or None if the agent did not die."""
    is_whole: bool
    """Whether the episode was simulated to its end."""

    @property
    def steps(self) -> int:
        return len(self.history) - 1

    @property
    def verdict(self) -> str:
        if self.death:
            return f"An idle agent dies after {counted(self.steps, 'step')}: {self.death}"
        if self.is_whole:
            return f"An idle agent lives all {counted(self.steps, 'step')}"
        return f"An idle agent is still alive after {self.steps:,} steps"

    def chart(self, colors: Mapping[str, str], selected: str | None = None) -> Chart:
        """Return a chart of the meters that have a colour. The selected one comes first, and is never left out."""
        ends = {name: self.history[-1, number] for number, name in enumerate(self.meters) if name in colors}
        is_crowded = len(ends) > _MOST_LINES
        shown = sorted(ends, key=lambda name: (name != selected, ends[name]))[: _FEW_LINES if is_crowded else None]
        steps = np.arange(len(self.history))
        return _MeterChart(
            "An idle agent",
            tuple(Line(n, colors[n], (Curve().extended(steps, self.history[:, self.meters.index(n)]),)) for n in shown),
            marks=(Mark(self.steps, "edit", self.death),) if self.death else (),
            labels_marks=False,
            has_legend=is_crowded,
            remark=f"of {len(ends)}",
        )


class Idling:
    """Keeps the idle episode up to date. It compiles the pack itself, as `PackChecker` waits out a drag."""

    def __init__(self) -> None:
        self.life: IdleLife | None = None
        """The idle episode of the latest pack that compiled."""
        self._source: PackSource | None = None
        self._job: Job[IdleLife | None] | None = None

    def poll(self, source: PackSource) -> None:
        """Collect a finished episode, and start another if the pack has changed."""
        if self._job and self._job.done:
            job, self._job = self._job, None
            if job.error:
                raise job.error
            self.life = job.latest or self.life
        if not self._job and source is not self._source:
            self._source, self._job = source, Job(live_idly(source))


def live_idly(source: PackSource) -> Generator[IdleLife | None, None, None]:
    """Play WAIT at full difficulty. Yields None after each step, then the episode; nothing for a broken pack."""
    if not isinstance(town := check(source).universe, Town):
        return
    world, wait = open_world(town), np.array([town.action_names.index("WAIT")])

    def meters() -> np.ndarray:
        return world.get_state()["slots"][0, : len(town.meters)].copy()

    history, is_over = [meters()], False
    while not is_over and len(history) <= _MOST_STEPS:
        outcome = world.step(wait)
        history.append(meters())
        is_over = bool(outcome.terminated[0] or outcome.truncated[0])
        yield None
    death = town.endings[outcome.endings[0]].label if outcome.terminated[0] else None
    yield IdleLife(tuple(meter.name for meter in town.meters), np.array(history), death, is_over)
