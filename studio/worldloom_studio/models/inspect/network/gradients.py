"""The charts of each layer's gradients over training, and a summary of their health."""

import numpy as np

from worldloom.analysis.gradients import MIN_SAMPLES, NORM_PREFIX, RATIO_PREFIX, diagnose
from worldloom.analysis.network.layer_graph import layer_name
from worldloom_studio.models.plots.chart import Chart, ChartLine
from worldloom_studio.models.plots.curve import Curve
from worldloom_studio.models.plots.metric_history import MetricHistory
from worldloom_studio.theme import Theme

TITLES = {NORM_PREFIX: "Gradient norm", RATIO_PREFIX: "Update-to-weight ratio"}

_LOG_FLOOR = 1e-12
"""The value that is plotted for 0 on a logarithmic scale."""


def logged_layers(history: MetricHistory) -> list[str]:
    return [name.removeprefix(NORM_PREFIX) for name in history.curves if name.startswith(NORM_PREFIX)]


def layer_chart(history: MetricHistory, metric_prefix: str, theme: Theme, only: str | None = None) -> Chart:
    """Return a chart of one per-layer metric. A layer keeps its colour in every chart."""
    lines, colors = [], (*theme.series, theme.danger, theme.text, theme.wall)
    for index, layer in enumerate(logged_layers(history)):
        if only in (None, layer) and (curve := history.metric(metric_prefix + layer)):
            color = colors[index % len(colors)]
            exponents = Curve().extended(curve.steps, np.log10(np.maximum(curve.values, _LOG_FLOOR)))
            lines.append(ChartLine(layer_name(layer), color, (exponents,)))
    marks = history.marks
    return Chart(
        TITLES[metric_prefix], tuple(lines), marks=marks, shows_mark_labels=False, has_legend=True, is_logarithmic=True
    )


def health_summary(history: MetricHistory) -> tuple[str, bool]:
    """Return a message on vanishing or exploding gradients, and whether it is a warning."""
    if findings := diagnose({name: (curve.steps, curve.values) for name, curve in history.curves.items()}):
        return "\n".join(finding.message for finding in findings), True
    if len(history.metric(NORM_PREFIX + logged_layers(history)[0])) < MIN_SAMPLES:
        return "It is too early to judge the gradients.", False
    return "Gradients are healthy: none is vanishing or exploding.", False
