"""Build the learning curves and the reward chart of the open run, and of the runs that it is compared with."""

from dataclasses import replace
from typing import Protocol

from worldloom.learners import BUILT_IN_LEARNERS
from worldloom.universe.schema.learners import learner_schema
from worldloom_studio.models.formatting import elide, format_score
from worldloom_studio.models.plots.chart import Chart, ChartLine
from worldloom_studio.models.plots.curve import MAX_POINTS, Curve
from worldloom_studio.models.runs.comparison import RunComparison, RunGroup
from worldloom_studio.models.train.live_preview import LivePreview
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.theme import Theme

METRIC_DESCRIPTIONS = {
    "survival": "How many steps the agent lives in training, at the stage of the time",
    "return": "The reward of a whole episode of training",
    "evaluation": "The mean return of the agent's best play",
    "evaluation_success": "The share of episodes that the agent's best play passes",
    "loss": "The error that the learner is reducing",
    "entropy": "How undecided the policy is",
    "epsilon": "The chance of a random action",
    "agreement": "How often the policy's best action is the one that it is shown",
}

_TITLES = {"kl": "KL divergence", "evaluation_success": "Passed"}
_TRAINING_METRICS = ("survival", "return")
_REWARD_PREFIX = "reward/"


class ReferencePlayers(Protocol):
    """Measures other players under the open run's current rules, as the doctor does."""

    @property
    def reference_scores(self) -> object:
        """A value that changes with the scores."""

    def reference_means(self, *, of_survival: bool) -> dict[str, float]:
        """Return each player's mean survival or return, by name."""


class LearningCharts:
    """Builds the charts of the Train perspective from the open run and the runs that it is compared with."""

    def __init__(
        self,
        workspace: Workspace,
        training: TrainingModel,
        live_preview: LivePreview,
        comparison: RunComparison,
        references: ReferencePlayers,
    ) -> None:
        self._workspace, self._training, self._live_preview = workspace, training, live_preview
        self._comparison, self._references = comparison, references

    @property
    def reference_state(self) -> object:
        """A value that changes when the reference lines may have."""
        return self._live_preview.baseline, self._references.reference_scores

    def logged_metrics(self) -> list[str]:
        """Return the metrics that the plotted runs have logged, except the per-layer ones, which Inspect shows."""
        names = {name for group in self._plotted_groups() for history in group.histories for name in history.curves}
        names -= {name for name in names if name.startswith(("gradient_norm/", "update_ratio/"))}
        return sorted(names, key=lambda name: ("/" in name, name))

    def default_metrics(self) -> list[str]:
        """Return the metrics to plot by default, the main one first. Only in a town is a long episode surely good."""
        universe, run, snapshot = self._training.shown_universe, self._training.run, self._training.snapshot
        learner = run.algorithm if run else self._training.next_learner
        scores = ["survival", "return"] if universe is None or universe.is_about_survival else ["return", "survival"]
        if learner in BUILT_IN_LEARNERS and learner_schema(learner).scored_by_evaluation:
            return ["evaluation", "loss", "entropy" if universe and universe.players == 2 else scores[0]]
        if universe and universe.has_lessons:
            return ["return", "evaluation_success", "loss"]
        if run and run.manifest.uses_imitation:
            return [*scores, "agreement"]
        return [*scores, "loss", "epsilon" if snapshot and snapshot.metric("epsilon") else "entropy"]

    def learning_chart(self, metric: str) -> Chart:
        groups, snapshot = self._plotted_groups(), self._training.snapshot
        lines = [
            ChartLine(group.label, group_color(self._workspace.theme, index), curves)
            for index, group in enumerate(groups)
            if (curves := tuple(curve for history in group.histories if (curve := history.metric(metric))))
        ]
        title = f"{metric_title(metric)} of {groups[0].label}" if len(groups) == 1 else metric_title(metric)
        chart = Chart(title, tuple(lines), has_legend=bool(self._comparison.groups))
        if not snapshot:
            return chart
        marks = snapshot.history.marks
        chart = replace(chart, marks=marks, reference_start_step=marks[-1].step if marks else 0)
        if metric in _TRAINING_METRICS and snapshot.active_stage.label and not chart.has_legend:
            chart = replace(chart, has_legend=True, legend_note=f"in training, now {snapshot.active_stage.label}")
        if metric == "survival" and snapshot.active_stage.stage_universe.cut_off is None:
            lifespan = snapshot.active_stage.stage_universe.lifespan
            return replace(
                chart, reference_lines={"lifespan": lifespan, **self._reference_scores(metric)}, y_max=lifespan
            )
        return (
            replace(chart, reference_lines=self._reference_scores(metric))
            if metric in ("survival", "return", "evaluation")
            else chart
        )

    def reward_chart(self) -> Chart:
        """Return a chart of the run's largest reward terms, always including any intrinsic reward."""
        snapshot, colors = self._training.snapshot, self._workspace.theme.series
        if not snapshot:
            return Chart("Reward by term")
        logged = {
            name.removeprefix(_REWARD_PREFIX): curve
            for name, curve in snapshot.history.curves.items()
            if name.startswith(_REWARD_PREFIX)
        }
        largest = sorted(logged, key=lambda term: (term != "novelty", -_mean_magnitude(logged[term])))[: len(colors)]
        terms = [term for term in logged if term in largest]
        return Chart(
            f"Reward per step of {snapshot.run.name}",
            tuple(ChartLine(term, color, (logged[term],)) for term, color in zip(terms, colors, strict=False)),
            marks=snapshot.history.marks,
            shows_mark_labels=False,
            has_legend=True,
            legend_note=f"and {len(logged) - len(terms)} smaller" if len(logged) > len(terms) else "",
        )

    def _reference_scores(self, metric: str) -> dict[str, float]:
        """Return other players' scores under the run's current rules, by label."""
        is_survival, baseline = metric == "survival", self._live_preview.baseline
        means = {"random": baseline.mean_length if is_survival else baseline.mean_return} if baseline else {}
        measured = self._references.reference_means(of_survival=is_survival)
        return {f"{elide(name, 24)} {format_score(mean)}": mean for name, mean in (measured or means).items()}

    def _plotted_groups(self) -> tuple[RunGroup, ...]:
        snapshot = self._training.snapshot
        alone = (RunGroup(snapshot.run.name, (snapshot.path,), (snapshot.history,)),) if snapshot else ()
        return self._comparison.groups or alone


def metric_title(metric: str) -> str:
    """Return a metric's title. The part after a slash is the user's own name for something, and stays as it is."""
    family, slash, name = metric.partition("/")
    return _TITLES.get(family, family.replace("_", " ").capitalize()) + (f": {name}" if slash else "")


def group_color(theme: Theme, index: int) -> str:
    return theme.series[index % len(theme.series)]


def _mean_magnitude(curve: Curve) -> float:
    return float(abs(curve.values[:: len(curve) // MAX_POINTS + 1]).mean())
