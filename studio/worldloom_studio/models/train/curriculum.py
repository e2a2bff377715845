"""What the Curriculum panel shows, whether or not a trainer is there to measure the conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from worldloom.universe.schema.curriculum import Milestone, Stage
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.train.session import SessionPhase

if TYPE_CHECKING:
    from worldloom.training import MilestoneReading


@dataclass(frozen=True)
class CurriculumSummary:
    names: tuple[str, ...]
    summaries: tuple[str, ...]
    stage: int
    advance: tuple["MilestoneReading", ...]
    retreat: tuple["MilestoneReading", ...]
    status: str
    basis_note: str = ""
    """A note on whether the conditions are judged on training or on evaluation."""


def curriculum_summary(engine: EngineLoader, training: TrainingModel) -> CurriculumSummary | None:
    """Return the stages and the current one's conditions, or None if there is only one stage."""
    universe, snapshot = training.shown_universe, training.snapshot
    if universe is None or len(universe.stages) < 2:
        return None
    stages, stage = universe.stages, snapshot.active_stage.stage if snapshot else 1
    names, summaries = tuple(each.name or "" for each in stages), tuple(map(_describe_stage, stages))
    is_last = stage == len(stages)
    if snapshot and snapshot.progress:
        status = snapshot.progress.curriculum
        status_text = (
            "This is the last stage." if is_last else status.holding_back or "The next stage is about to begin."
        )
        basis = "Judged on best play, in evaluation" if status.is_evaluated else "Judged on training, which explores"
        basis *= any(reading.is_episode_metric for reading in (*status.advance, *status.retreat))
        return CurriculumSummary(names, summaries, stage, status.advance, status.retreat, status_text, basis)
    if not engine.succeeded:
        return CurriculumSummary(names, summaries, stage, (), (), "")
    advance = _unmeasured([] if is_last else stages[stage - 1].advance)
    retreat = _unmeasured([] if stage == 1 else stages[stage - 1].retreat)
    where = (
        "by the process that trains this run"
        if training.phase is SessionPhase.FOLLOWING
        else "once training is under way"
    )
    return CurriculumSummary(
        names, summaries, stage, advance, retreat, f"Measured {where}." if advance or retreat else ""
    )


def _describe_stage(stage: Stage) -> str:
    return "\n".join([f"{stage.name}: difficulty {stage.difficulty:g}", *stage.override_strings()])


def _unmeasured(milestones: Sequence[Milestone]) -> tuple["MilestoneReading", ...]:
    from worldloom.training import MilestoneReading

    return tuple(
        MilestoneReading(test.metric, None, test.below is None, test.below or test.above or 0.0) for test in milestones
    )
