"""The text of each row of the Runs panel."""

from dataclasses import dataclass
from pathlib import Path

from worldloom.runs import CheckpointSummary, Run
from worldloom_studio.models.formatting import format_compact, format_duration, join_dotted
from worldloom_studio.models.runs.comparison import RunComparison
from worldloom_studio.models.runs.learning_charts import group_color
from worldloom_studio.models.runs.run_list import RunEntry, RunList, stage_label
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.train.session import SessionPhase
from worldloom_studio.models.train.snapshot import RunSnapshot
from worldloom_studio.models.workspace.workspace import Workspace


@dataclass(frozen=True)
class RunRow:
    path: Path
    state: str
    """The run's state, such as "paused · stage 2". The stage is that of the score."""
    score: str
    """The run's score, such as "return 462 in training"."""
    details: str
    color: str | None
    """The colour of the run's curve, if that is plotted."""
    is_open: bool
    is_training: bool


def run_rows(
    workspace: Workspace, training: TrainingModel, run_list: RunList, comparison: RunComparison
) -> list[RunRow]:
    groups = [group.paths for group in comparison.groups] or [(training.run.path,) if training.run else ()]
    colors = {path: group_color(workspace.theme, index) for index, paths in enumerate(groups) for path in paths}
    return [_row(training, entry, colors.get(entry.run.path)) for entry in run_list.entries]


def score_text(run: Run, summary: CheckpointSummary) -> str:
    """Return a checkpoint's score as text: only a length between evaluations, and nothing after a change of rules."""
    if summary.score is not None:
        return _return_text(run, summary.score)
    return "" if summary.survival is None else f"length {format_compact(summary.survival)} in training"


def _row(training: TrainingModel, entry: RunEntry, color: str | None) -> RunRow:
    run, snapshot = entry.run, training.snapshot
    is_open, is_training = training.run is not None and training.run.path == run.path, entry.is_training
    score, stage_text = score_text(run, entry.summary), entry.stage_label
    steps, seconds = float(entry.steps), entry.summary.seconds
    if is_open and snapshot:
        is_training = training.is_training or training.phase is SessionPhase.FOLLOWING
        if snapshot.steps:
            steps, seconds = snapshot.steps, snapshot.seconds
        if (latest := _latest_return(snapshot)) is not None:
            score, stage_text = (
                _return_text(run, latest),
                stage_label(snapshot.active_stage.universe.training, snapshot.active_stage.stage),
            )
    is_paused = is_open and training.phase is SessionPhase.PAUSED
    state = join_dotted("training" if is_training else "paused" if is_paused else format_duration(seconds), stage_text)
    facts = join_dotted(run.manifest.pack, run.manifest.method, f"seed {run.seed}", f"{format_compact(steps)} steps")
    return RunRow(run.path, state, score, f"{run.path}\n{facts}", color, is_open, is_training)


def _return_text(run: Run, value: float) -> str:
    return f"return {format_compact(value)} in {'evaluation' if run.manifest.is_evaluated else 'training'}"


def _latest_return(snapshot: RunSnapshot) -> float | None:
    """Return the latest logged return, or None while that still reflects an earlier stage or pack."""
    is_evaluated = snapshot.run.manifest.is_evaluated
    returns = snapshot.metric("evaluation" if is_evaluated else "return")
    is_settled = is_evaluated or snapshot.progress is None or snapshot.progress.is_settled
    is_recent = all(mark.step < returns.last_step for mark in snapshot.history.marks)
    return returns.last_value if returns and is_settled and is_recent else None
