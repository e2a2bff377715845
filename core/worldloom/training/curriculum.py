"""Decide when a run advances or retreats in its curriculum, and explain what holds it back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from worldloom.agents.state import Stateful
from worldloom.training.episodes import FinishedEpisodes
from worldloom.universe.schema.curriculum import Milestone, MilestoneMetric, Stage

_MIN_EPISODES = 10
_EPISODE_METRICS = ("survival", "success", "return")


@dataclass(frozen=True)
class MilestoneReading:
    """A milestone's threshold beside the present value of its metric, which is None until it can be measured."""

    label: MilestoneMetric
    value: float | None
    above: bool
    threshold: float

    @property
    def met(self) -> bool:
        if self.value is None:
            return False
        return self.value > self.threshold if self.above else self.value < self.threshold

    @property
    def is_count(self) -> bool:
        return self.label in ("steps", "episodes")

    def __str__(self) -> str:
        return (
            f"{self.label} {self.format_value(self.value)} {'>' if self.above else '<'} "
            f"{self.format_value(self.threshold)}"
        )

    @property
    def is_episode_metric(self) -> bool:
        """Whether the metric is a mean over episodes, and so differs between training and evaluation."""
        return self.label in _EPISODE_METRICS

    def describe_shortfall(self, *, is_evaluated: bool) -> str:
        """Return a phrase such as "success in training is 0.20 and must be above 0.80"."""
        source = (" in evaluation" if is_evaluated else " in training") * self.is_episode_metric
        value = self.format_value(self.value) + " of the lifespan" * (self.label == "survival")
        bound = f"{'above' if self.above else 'below'} {self.format_value(self.threshold)}"
        return f"{self.label}{source} {'are' if self.is_count else 'is'} {value} and must be {bound}"

    def format_value(self, number: float | None) -> str:
        return "…" if number is None else f"{number:,.0f}" if self.is_count else f"{number:,.2f}"


@dataclass(frozen=True)
class CurriculumStatus:
    """A run's present stage, and how near it is to advancing or retreating."""

    stage: int
    """The present stage, counted from 1."""
    names: tuple[str, ...]
    held: bool
    """Whether the user has stopped the stage from changing by itself."""
    advance: tuple[MilestoneReading, ...]
    retreat: tuple[MilestoneReading, ...]
    holding_back: str | None
    """A sentence on why the run has not advanced. None at the last stage, or when the next is about to begin."""
    is_evaluated: bool = False
    """Whether survival, success and return come from evaluation episodes, and not from training's."""

    @property
    def advance_is_near(self) -> bool:
        """Whether every milestone for advancing is met, except perhaps the policy's entropy."""
        return bool(self.advance) and all(reading.met or reading.label == "entropy" for reading in self.advance)

    def waits_only_for(self, metric: MilestoneMetric) -> bool:
        """Whether this metric is the only one whose milestone for advancing is unmet."""
        return {reading.label for reading in self.advance if not reading.met} == {metric}


class CurriculumState(Stateful):
    """A run's present curriculum stage, and the statistics that decide when it changes.

    Every world counts equally, by its own last few episodes at this stage. Judging whichever episodes ended last
    would favour short lives, and send every run back just after it had advanced.
    """

    saved = {
        "stage": "stage",
        "held": "held",
        "_steps": "steps",
        "_episodes": "episodes",
        "_episodes_by_world": "episodes_by_world",
        "_recent": "recent",
    }

    def __init__(self, stages: Sequence[Stage], worlds: int, stage: int = 1) -> None:
        self.stages = stages
        self.stage, self.held, self._steps = stage, False, 0
        self.scored_worlds = worlds
        """The number of worlds, from the first, whose episodes count. The others train on other tasks."""
        self._episodes = 0
        self._episodes_by_world = np.zeros(worlds, np.int64)
        self._recent = np.zeros((worlds, math.ceil(_MIN_EPISODES / worlds), 3))
        """A ring buffer for each world, of (fraction of the lifespan, success, return)."""

    def start_stage(self, stage: int, *, mid_episode: bool) -> None:
        """Clear the episode statistics and go to a stage. An episode that began under other rules will not count."""
        if stage != self.stage:
            self.stage, self._steps = stage, 0
        self._episodes, self._episodes_by_world[:] = 0, -mid_episode

    def record(self, finished: FinishedEpisodes | None, lifespan: int, success: int = 0) -> None:
        self._steps += len(self._episodes_by_world)
        if finished and len(self.stages) > 1:
            results = np.transpose([finished.lengths / lifespan, finished.endings == success, finished.returns])
            self._recent[finished.worlds, self._episodes_by_world[finished.worlds] % self._recent.shape[1]] = results
            self._episodes += int(np.count_nonzero(self._episodes_by_world[finished.worlds] >= 0))
            self._episodes_by_world[finished.worlds] += 1

    def next_stage(self, entropy: float | None, evaluated: Mapping[str, float] | None = None) -> int:
        """Return the stage that the milestones call for: the present one, the next or the previous."""
        status = self.status(entropy, evaluated)
        for readings, move in ((status.retreat, -1), (status.advance, 1)):
            if not self.held and readings and all(reading.met for reading in readings):
                return self.stage + move
        return self.stage

    def status(self, entropy: float | None, evaluated: Mapping[str, float] | None = None) -> CurriculumStatus:
        """Compare the stage's milestones with the present metrics.

        `evaluated`, if given, replaces the survival, success and return of training. It is empty until the first
        evaluation.
        """
        values: dict[str, float | None] = {"entropy": entropy, "steps": self._steps}
        values["kept"] = 1.0 if self.stage == 1 else None
        values["episodes"] = self._episodes
        if evaluated is not None:
            values |= evaluated
        elif self._episodes_needed() == 0:
            values |= zip(_EPISODE_METRICS, self._recent[: self.scored_worlds].mean((0, 1)).tolist(), strict=True)

        def read(milestones: list[Milestone]) -> tuple[MilestoneReading, ...]:
            return tuple(
                MilestoneReading(
                    milestone.metric,
                    values.get(milestone.metric),
                    milestone.below is None,
                    milestone.below or milestone.above or 0.0,
                )
                for milestone in milestones
            )

        stage, is_last = self.stages[self.stage - 1], self.stage == len(self.stages)
        advance = () if is_last else read(stage.advance)
        return CurriculumStatus(
            stage=self.stage,
            names=tuple(stage.name or "" for stage in self.stages),
            held=self.held,
            advance=advance,
            retreat=read(stage.retreat) if self.stage > 1 else (),
            holding_back=None if is_last else self._blocking_reason(advance, is_evaluated=evaluated is not None),
            is_evaluated=evaluated is not None,
        )

    def _episodes_needed(self) -> int:
        """Return how many more episodes must end before survival, success and return can be measured."""
        return int((self._recent.shape[1] - self._episodes_by_world[: self.scored_worlds]).clip(0).sum())

    def _blocking_reason(self, advance: tuple[MilestoneReading, ...], *, is_evaluated: bool) -> str | None:
        if self.held:
            return "The stage is held, so it changes only when you force another."
        if not advance:
            return "This stage has no conditions, so it ends only when you force another."
        unmet = [reading for reading in advance if not reading.met]
        reasons = [
            reading.describe_shortfall(is_evaluated=is_evaluated) for reading in unmet if reading.value is not None
        ]
        if unknown := [reading.label for reading in unmet if reading.value is None]:
            episodes = "an evaluation" if is_evaluated else f"{self._episodes_needed():,} more of the episodes to end"
            wait = "more steps" if unknown == ["entropy"] else episodes
            if unknown == ["kept"]:
                wait = "the other conditions to hold" if is_evaluated else "`evaluation_episodes` in brain.yaml"
            reasons.append(f"judging {unknown[0]} needs {wait}")
        sentence = "; ".join(reasons)
        return f"{sentence[0].upper()}{sentence[1:]}." if sentence else None
