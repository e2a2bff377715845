"""The overlays of a film: the bars of meters and actions, and wrapped captions."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF

from worldloom.agents import Policy
from worldloom.analysis.episodes import Moment
from worldloom.worlds.scene import Gauge
from worldloom_studio.render.canvas import CENTER, Canvas, Color, Typesetter
from worldloom_studio.render.film.layout import Bars
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.readouts import GaugeGrid, GaugePainter
from worldloom_studio.theme import Theme

LINE = 1.4
"""The height of a line of text, as a multiple of its size."""


def paint_bars(canvas: Canvas, place: Bars, title: str, frame: Frame, painter: GaugePainter) -> None:
    body, count = place.body, len(frame.scene.gauges)
    if count <= place.capacity:
        grid = GaugeGrid(place.columns, math.ceil(count / place.columns), place.labelled_row, labelled=True)
    else:
        grid = GaugeGrid.fit(count, body.width(), body.height(), columns=place.columns, row_height=place.row)
    heading = QRectF(body.x(), place.rect.y(), body.width(), 14)
    canvas.text(heading, title.upper(), 11, canvas.theme.muted, bold=True)
    painter.paint(canvas, body, grid, frame)


def action_bars(moment: Moment, policy: Policy, theme: Theme, most: int) -> tuple[str, tuple[Gauge, ...]]:
    """Return a title and a bar for each action. If there are more than `max_bars`, the best are kept."""
    labels, scores = moment.universe.action_labels, moment.thought.scores.astype(float)
    some = f", {most} of {len(labels):,}" if most < len(labels) else ""
    if bounds := moment.universe.action_bounds:
        low, span = bounds[0], np.maximum(bounds[1] - bounds[0], 1e-9)
        shares, zeros = (np.nan_to_num((values - low) / span, nan=0.5).clip(0, 1) for values in (scores, 0))
        return f"Action{some}", tuple(
            Gauge(labels[index], shares[index], theme.accent, text=f"{scores[index]:z.2f}", zero=zeros[index])
            for index in range(min(len(labels), most))
        )
    allowed = moment.allowed if moment.allowed.any() else ~moment.allowed
    scores = np.where(allowed, np.nan_to_num(scores), -np.inf)
    if has_critic := policy.network.blueprint.critic:
        shares = np.exp(scores - scores.max())
        shares /= shares.sum()
    else:  # Values lie close together, so their bars span only the difference.
        worst = scores[allowed].min()
        shares = np.where(allowed, 1 - 0.92 * (scores.max() - scores.clip(worst)) / (scores.max() - worst or 1), 0)

    def bar(index: int) -> Gauge:
        figure = f"{shares[index]:.0%}" if has_critic else _figure(scores[index] * (policy.reward_scale or 1))
        color = theme.accent if index == moment.thought.choice else theme.muted
        return Gauge(labels[index], shares[index], color, text=figure if allowed[index] else "masked")

    best = np.sort(np.argsort(-scores, kind="stable")[:most])
    return f"Action {'odds' if has_critic else 'values'}{some}", tuple(map(bar, best))


def wrap(typesetter: Typesetter, text: str, size: int, width: float, most: int) -> list[str]:
    """Wrap text into at most `max_lines` lines of about equal length. If it needs more, the last is too long."""

    def lines_of(room: float) -> list[str]:
        lines: list[str] = []
        for word in text.split()[:200]:
            if lines and typesetter.width(f"{lines[-1]} {word}", size) <= room:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return lines

    fullest = lines_of(width)
    if len(fullest) > most:
        return [*fullest[: most - 1], " ".join(fullest[most - 1 :])]
    narrower = (lines_of(width * share / 20) for share in range(10, 21))
    return next(lines for lines in narrower if len(lines) <= len(fullest))


def paint_lines(canvas: Canvas, rect: QRectF, lines: Sequence[str], size: int, color: Color) -> None:
    for index, line in enumerate(lines):
        canvas.text(
            QRectF(rect.x(), rect.y() + index * LINE * size, rect.width(), LINE * size), line, size, color, CENTER
        )


def _figure(value: float) -> str:
    """Format a value with about four digits."""
    size = abs(value)
    return f"{value:z.{3 if size < 10 else 1 if size < 1000 else 0}f}" if size < 1e5 else f"{value:.0e}"
