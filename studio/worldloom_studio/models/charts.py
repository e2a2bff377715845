"""Build the learning curves and the reward chart of the open run, and of the runs that it is compared with."""

from dataclasses import replace

from worldloom.universe.schema.learners import plays_to_explore
from worldloom_studio.models.chart import Chart, Line
from worldloom_studio.models.comparison import Group
from worldloom_studio.models.curve import MOST_POINTS, Curve
from worldloom_studio.models.doctor.wording import figure, player_name
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.wording import shorter

MEANINGS = {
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
_OF_TRAINING = ("survival", "return")
_REWARD = "reward/"


def metric_title(metric: str) -> str:
    """Return a metric's title. The part after a slash is the user's own name for something, and stays as it is."""
    family, slash, name = metric.partition("/")
    return _TITLES.get(family, family.replace("_", " ").capitalize()) + (f": {name}" if slash else "")


def logged_metrics(studio: Studio) -> list[str]:
    """Return the metrics that the plotted runs have logged, except the per-layer ones, which Inspect shows."""
    names = {name for group in _groups(studio) for history in group.histories for name in history.curves}
    names -= {name for name in names if name.startswith(("gradient_norm/", "update_ratio/"))}
    return sorted(names, key=lambda name: ("/" in name, name))


def usual_metrics(studio: Studio) -> list[str]:
    """Return the metrics to plot by default, the main one first. Only in a town is a long episode surely good."""
    universe = studio.watched_universe
    scores = ["survival", "return"] if universe is None or universe.is_about_survival else ["return", "survival"]
    if plays_to_explore(studio.run.algorithm if studio.run else studio.next_learner):
        return ["evaluation", "loss", "entropy" if universe and universe.players == 2 else scores[0]]
    if universe and universe.has_lessons:
        return ["return", "evaluation_success", "loss"]
    if studio.run and studio.run.manifest.is_taught:
        return [*scores, "agreement"]
    return [*scores, "loss", "epsilon" if studio.snapshot and studio.snapshot.metric("epsilon") else "entropy"]


def learning_chart(studio: Studio, metric: str) -> Chart:
    groups, snapshot = _groups(studio), studio.snapshot
    lines = [
        Line(group.label, group_color(studio, index), curves)
        for index, group in enumerate(groups)
        if (curves := tuple(curve for history in group.histories if (curve := history.metric(metric))))
    ]
    title = f"{metric_title(metric)} of {groups[0].label}" if len(groups) == 1 else metric_title(metric)
    chart = Chart(title, tuple(lines), has_legend=bool(studio.comparison.groups))
    if not snapshot:
        return chart
    marks = snapshot.history.marks
    chart = replace(chart, marks=marks, levels_since=marks[-1].step if marks else 0)
    if metric in _OF_TRAINING and snapshot.lesson.where and not chart.has_legend:
        chart = replace(chart, has_legend=True, remark=f"in training, now {snapshot.lesson.where}")
    if metric == "survival" and snapshot.lesson.world.cut_off is None:
        lifespan = snapshot.lesson.world.lifespan
        return replace(chart, levels={"lifespan": lifespan, **_yardsticks(studio, metric)}, top=lifespan)
    return (
        replace(chart, levels=_yardsticks(studio, metric)) if metric in ("survival", "return", "evaluation") else chart
    )


def reward_chart(studio: Studio) -> Chart:
    """Return a chart of the run's largest reward terms, always including any intrinsic reward."""
    snapshot, colors = studio.snapshot, studio.theme.series
    if not snapshot:
        return Chart("Reward by term")
    logged = {
        name.removeprefix(_REWARD): curve for name, curve in snapshot.history.curves.items() if name.startswith(_REWARD)
    }
    largest = sorted(logged, key=lambda term: (term != "novelty", -_size(logged[term])))[: len(colors)]
    terms = [term for term in logged if term in largest]
    return Chart(
        f"Reward per step of {snapshot.run.name}",
        tuple(Line(term, color, (logged[term],)) for term, color in zip(terms, colors, strict=False)),
        marks=snapshot.history.marks,
        labels_marks=False,
        has_legend=True,
        remark=f"and {len(logged) - len(terms)} smaller" if len(logged) > len(terms) else "",
    )


def group_color(studio: Studio, index: int) -> str:
    return studio.theme.series[index % len(studio.theme.series)]


def _yardsticks(studio: Studio, metric: str) -> dict[str, float]:
    """Return other players' scores under the run's current rules, by label. Of two planners, the better counts."""
    is_survival, baseline = metric == "survival", studio.spectator.baseline
    means = {"random": baseline.mean_length if is_survival else baseline.mean_return} if baseline else {}
    measured: dict[str, float] = {}
    for player, score in studio.doctor.yardsticks.items():
        name = player_name("planner" if player == "reward_planner" else player, score)
        mean = (score.survival if is_survival else score.returns).mean
        measured[name] = max(mean, measured.get(name, mean))
    return {f"{shorter(name, 24)} {figure(mean)}": mean for name, mean in (measured or means).items()}


def _groups(studio: Studio) -> tuple[Group, ...]:
    snapshot = studio.snapshot
    alone = (Group(snapshot.run.name, (snapshot.path,), (snapshot.history,)),) if snapshot else ()
    return studio.comparison.groups or alone


def _size(curve: Curve) -> float:
    return float(abs(curve.values[:: len(curve) // MOST_POINTS + 1]).mean())
