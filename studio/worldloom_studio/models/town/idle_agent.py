"""Simulate an agent that only waits, on a background thread, to plot how its meters run down."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from worldloom.kinds.town.universe import Town
from worldloom.runs import Mark
from worldloom.universe import PackSource, check
from worldloom.worlds import open_world
from worldloom_studio.models.formatting import pluralise
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.plots.chart import Chart, ChartLine
from worldloom_studio.models.plots.curve import Curve, PlotPoints

_MAX_STEPS = 5_000
_MAX_LINES = 8
"""With more meters than this, colours repeat, so the plot shows only a few, with a legend."""
_LINES_WHEN_CROWDED = 3


class _MeterChart(Chart):
    def y_ticks(self, series: Sequence[PlotPoints], *, shows_all: bool) -> list[float]:
        """Return ticks from empty to full, so that the axis stays still while a slider is dragged."""
        return [0, 0.5, 1] if shows_all else super().y_ticks(series, shows_all=False)


@dataclass(frozen=True, eq=False)
class IdleEpisode:
    meters: tuple[str, ...]
    history: np.ndarray
    """Each meter's value at each step, shape [steps + 1, meters]."""
    death_cause: str | None
    """The cause of death, or None if the agent did not die."""
    is_complete: bool
    """Whether the episode was simulated to its end."""

    @property
    def steps(self) -> int:
        return len(self.history) - 1

    @property
    def summary(self) -> str:
        if self.death_cause:
            return f"An idle agent dies after {pluralise(self.steps, 'step')}: {self.death_cause}"
        if self.is_complete:
            return f"An idle agent lives all {pluralise(self.steps, 'step')}"
        return f"An idle agent is still alive after {self.steps:,} steps"

    def chart(self, colors: Mapping[str, str], selected: str | None = None) -> Chart:
        """Return a chart of the meters that have a colour. The selected one comes first, and is never left out."""
        final_values = {name: self.history[-1, number] for number, name in enumerate(self.meters) if name in colors}
        is_crowded = len(final_values) > _MAX_LINES
        shown = sorted(final_values, key=lambda name: (name != selected, final_values[name]))[
            : _LINES_WHEN_CROWDED if is_crowded else None
        ]
        steps = np.arange(len(self.history))
        return _MeterChart(
            "An idle agent",
            tuple(
                ChartLine(n, colors[n], (Curve().extended(steps, self.history[:, self.meters.index(n)]),))
                for n in shown
            ),
            marks=(Mark(self.steps, "edit", self.death_cause),) if self.death_cause else (),
            shows_mark_labels=False,
            has_legend=is_crowded,
            legend_note=f"of {len(final_values)}",
        )


class IdleAgentModel:
    """Keeps the idle episode up to date. It compiles the pack itself, as `PackChecker` waits out a drag."""

    def __init__(self) -> None:
        self.episode: IdleEpisode | None = None
        """The idle episode of the latest pack that compiled."""
        self._source: PackSource | None = None
        self._job: Job[IdleEpisode | None] | None = None

    def poll(self, source: PackSource) -> None:
        """Collect a finished episode, and start another if the pack has changed."""
        if self._job and self._job.done:
            job, self._job = self._job, None
            if job.error:
                raise job.error
            self.episode = job.latest or self.episode
        if not self._job and source is not self._source:
            self._source, self._job = source, Job(simulate_idle_episode(source))


def simulate_idle_episode(source: PackSource) -> Generator[IdleEpisode | None, None, None]:
    """Play WAIT at full difficulty. Yields None after each step, then the episode; nothing for a broken pack."""
    if not isinstance(town := check(source).universe, Town):
        return
    world, wait = open_world(town), np.array([town.action_names.index("WAIT")])

    def meters() -> np.ndarray:
        return world.get_state()["slots"][0, : len(town.meters)].copy()

    history, is_over = [meters()], False
    while not is_over and len(history) <= _MAX_STEPS:
        outcome = world.step(wait)
        history.append(meters())
        is_over = bool(outcome.terminated[0] or outcome.truncated[0])
        yield None
    death = town.endings[outcome.endings[0]].label if outcome.terminated[0] else None
    yield IdleEpisode(tuple(meter.name for meter in town.meters), np.array(history), death, is_over)
