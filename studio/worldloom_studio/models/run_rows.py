"""What the Runs panel says of each run."""

from dataclasses import dataclass
from pathlib import Path

from worldloom.runs import Standing
from worldloom.universe.schema.learners import plays_to_explore
from worldloom_studio.models.charts import group_color
from worldloom_studio.models.run_list import Entry
from worldloom_studio.models.session import Phase
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.wording import compact, dotted, duration


@dataclass(frozen=True)
class RunRow:
    path: Path
    state: str
    """Such as "training · return 462"."""
    details: str
    color: str | None
    """Of its curve, if that is plotted."""
    is_open: bool
    is_training: bool


def run_rows(studio: Studio) -> list[RunRow]:
    groups = [group.paths for group in studio.comparison.groups] or [(studio.run.path,) if studio.run else ()]
    colors = {path: group_color(studio, index) for index, paths in enumerate(groups) for path in paths}
    return [_row(studio, entry, colors.get(entry.run.path)) for entry in studio.run_list.entries]


def score_of(standing: Standing) -> str:
    """Just after a change of rules a checkpoint has no score, and before any episode has ended, no length."""
    if standing.score is not None:
        return f"return {compact(standing.score)}"
    return "" if standing.survival is None else f"length {compact(standing.survival)}"


def _row(studio: Studio, entry: Entry, color: str | None) -> RunRow:
    run, snapshot = entry.run, studio.snapshot
    is_open, is_training = studio.run is not None and studio.run.path == run.path, entry.is_training
    score, steps, seconds = score_of(entry.standing), float(entry.steps), entry.standing.seconds
    if is_open and snapshot:
        is_training = studio.is_training or studio.phase is Phase.FOLLOWING
        if returns := snapshot.metric("evaluation" if plays_to_explore(run.algorithm) else "return"):
            score, steps, seconds = f"return {compact(returns.last_value)}", snapshot.steps, snapshot.seconds
    is_paused = is_open and studio.phase is Phase.PAUSED
    state = dotted("training" if is_training else "paused" if is_paused else duration(seconds), score)
    facts = dotted(run.manifest.pack, run.manifest.method, f"seed {run.seed}", f"{compact(steps)} steps")
    return RunRow(run.path, state, f"{run.path}\n{facts}", color, is_open, is_training)
