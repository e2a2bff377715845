"""The charts of each layer's gradients over training, and a summary of their health."""

import numpy as np

from worldloom.analysis.anatomy import layer_name
from worldloom.analysis.gradients import LEAST_SAMPLES, NORM, RATIO, diagnose
from worldloom_studio.models.chart import Chart, Line
from worldloom_studio.models.curve import Curve
from worldloom_studio.models.history import History
from worldloom_studio.theme import Theme

TITLES = {NORM: "Gradient norm", RATIO: "Update-to-weight ratio"}

_FLOOR = 1e-12
"""The value that is plotted for 0 on a logarithmic scale."""


def layers(history: History) -> list[str]:
    return [name.removeprefix(NORM) for name in history.curves if name.startswith(NORM)]


def layer_chart(history: History, family: str, theme: Theme, only: str | None = None) -> Chart:
    """Return a chart of one per-layer metric. A layer keeps its colour in every chart."""
    lines, colors = [], (*theme.series, theme.danger, theme.text, theme.wall)
    for index, layer in enumerate(layers(history)):
        if only in (None, layer) and (curve := history.metric(family + layer)):
            color = colors[index % len(colors)]
            exponents = Curve().extended(curve.steps, np.log10(np.maximum(curve.values, _FLOOR)))
            lines.append(Line(layer_name(layer), color, (exponents,)))
    marks = history.marks
    return Chart(TITLES[family], tuple(lines), marks=marks, labels_marks=False, has_legend=True, is_logarithmic=True)


def verdict(history: History) -> tuple[str, bool]:
    """Return a message on vanishing or exploding gradients, and whether it is a warning."""
    if findings := diagnose({name: (curve.steps, curve.values) for name, curve in history.curves.items()}):
        return "\n".join(finding.message for finding in findings), True
    if len(history.metric(NORM + layers(history)[0])) < LEAST_SAMPLES:
        return "It is too early to judge the gradients.", False
    return "Gradients are healthy: none is vanishing or exploding.", False
