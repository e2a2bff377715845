"""What becomes of an agent that only waits, played on the real kernel away from the window's thread."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from worldloom.runs import Mark
from worldloom.universe.town.town import Town
from worldloom.worlds import open_world
from worldloom_studio.models.chart import Chart, Line
from worldloom_studio.models.curve import Curve
from worldloom_studio.models.job import Job
from worldloom_studio.models.wording import counted

_MOST_STEPS = 5_000
_MOST_LINES = 16
"""Of more meters than this, the plot shows those that end lowest."""


@dataclass(frozen=True)
class IdleLife:
    steps: int
    death: str | None
    """What it dies of."""
    verdict: str
    chart: Chart


class Idling:
    """Keeps the last life in view while the next is being played."""

    def __init__(self) -> None:
        self.life: IdleLife | None = None
        self._town: Town | None = None
        self._job: Job[IdleLife | None] | None = None

    def poll(self, town: Town) -> None:
        if self._job and self._job.done:
            job, self._job = self._job, None
            if job.error:
                raise job.error
            self.life = job.latest
        if not self._job and town is not self._town:
            self._town, self._job = town, Job(live_idly(town))


def live_idly(town: Town) -> Generator[IdleLife | None, None, None]:
    """At full difficulty. Yields None after each step, and at last the life."""
    world, wait = open_world(town), np.array([town.action_names.index("WAIT")])

    def meters() -> np.ndarray:
        return world.get_state()["slots"][0, : len(town.meters)]

    history = [meters()]
    while len(history) <= _MOST_STEPS:
        outcome = world.step(wait)
        history.append(meters())
        if outcome.terminated[0] or outcome.truncated[0]:
            break
        yield None
    steps = len(history) - 1
    death = town.endings[outcome.endings[0]].label if outcome.terminated[0] else None
    if death:
        verdict = f"dies after {counted(steps, 'step')}: {death}"
    elif outcome.truncated[0]:
        verdict = f"lives all {counted(steps, 'step')}, so it has nothing to learn about staying alive"
    else:
        verdict = f"is still alive after {steps:,} steps"
    yield IdleLife(steps, death, f"An idle agent {verdict}", _chart(town, np.array(history), death))


def _chart(town: Town, history: np.ndarray, death: str | None) -> Chart:
    """history: [steps + 1, meters]."""
    steps, shown = np.arange(len(history)), sorted(np.argsort(history[-1], kind="stable")[:_MOST_LINES])
    lines = [Line(town.meters[n].name, town.meters[n].color, (Curve().extended(steps, history[:, n]),)) for n in shown]
    marks = (Mark(len(history) - 1, "edit", death),) if death else ()
    return Chart("An idle agent", tuple(lines), marks=marks)
