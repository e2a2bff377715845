"""The overlays of a film: the bars of meters and actions, and wrapped captions."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF

from worldloom.agents import Policy
from worldloom.analysis.episodes import Moment
from worldloom.worlds.scene import Gauge
from worldloom_studio.render.canvas import CENTER, Canvas, Color, FontCache
from worldloom_studio.render.film.layout import BarListLayout
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.gauges import GaugeGrid, GaugePainter
from worldloom_studio.theme import Theme

LINE_SPACING = 1.4
"""The height of a line of text, as a multiple of its size."""


def paint_bars(canvas: Canvas, layout: BarListLayout, title: str, frame: Frame, painter: GaugePainter) -> None:
    body, count = layout.body, len(frame.scene.gauges)
    if count <= layout.capacity:
        grid = GaugeGrid(layout.columns, math.ceil(count / layout.columns), layout.labelled_row_height, labelled=True)
    else:
        grid = GaugeGrid.fit(count, body.width(), body.height(), columns=layout.columns, row_height=layout.row_height)
    heading = QRectF(body.x(), layout.rect.y(), body.width(), 14)
    canvas.text(heading, title.upper(), 11, canvas.theme.muted, bold=True)
    painter.paint(canvas, body, grid, frame)


def action_bars(moment: Moment, policy: Policy, theme: Theme, max_bars: int) -> tuple[str, tuple[Gauge, ...]]:
    """Return a title and a bar for each action. If there are more than `max_bars`, the best are kept."""
    spec = moment.universe.action_spec
    labels, action_outputs = spec.labels, moment.thought.action_outputs.astype(float)
    suffix = f", {max_bars} of {len(labels):,}" if max_bars < len(labels) else ""
    if spec.axes:
        low, high = np.array([(axis.low, axis.high) for axis in spec.axes]).T
        span = np.maximum(high - low, 1e-9)
        fractions, zeros = (np.nan_to_num((values - low) / span, nan=0.5).clip(0, 1) for values in (action_outputs, 0))
        return f"Action{suffix}", tuple(
            Gauge(
                labels[index], fractions[index], theme.accent, text=f"{action_outputs[index]:z.2f}", zero=zeros[index]
            )
            for index in range(min(len(labels), max_bars))
        )
    action_mask, chosen_outputs = spec.effective_mask(moment.action_mask), moment.chosen_outputs
    action_outputs = np.where(action_mask, np.nan_to_num(action_outputs), -np.inf)
    if has_critic := policy.network.spec.critic:
        fractions = spec.probabilities(action_outputs, action_mask)
    else:  # Values lie close together, so their bars span only the difference.
        worst = action_outputs[action_mask].min()
        fractions = np.where(
            action_mask,
            1 - 0.92 * (action_outputs.max() - action_outputs.clip(worst)) / (action_outputs.max() - worst or 1),
            0,
        )

    def bar(index: int) -> Gauge:
        text = (
            f"{fractions[index]:.0%}"
            if has_critic
            else _format_value(action_outputs[index] * (policy.reward_scale or 1))
        )
        color = theme.accent if index in chosen_outputs else theme.muted
        return Gauge(labels[index], fractions[index], color, text=text if action_mask[index] else "masked")

    best = np.sort(np.lexsort((-action_outputs, -fractions))[:max_bars])
    return ("Policy" if has_critic else "Action values") + suffix, tuple(map(bar, best))


def wrap_text(fonts: FontCache, text: str, size: int, width: float, max_lines: int) -> list[str]:
    """Wrap text into at most `max_lines` lines of about equal length. If it needs more, the last is too long."""

    def lines_of(max_width: float) -> list[str]:
        lines: list[str] = []
        for word in text.split()[:200]:
            if lines and fonts.text_width(f"{lines[-1]} {word}", size) <= max_width:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return lines

    greedy_lines = lines_of(width)
    if len(greedy_lines) > max_lines:
        return [*greedy_lines[: max_lines - 1], " ".join(greedy_lines[max_lines - 1 :])]
    narrower = (lines_of(width * twentieths / 20) for twentieths in range(10, 21))
    return next(lines for lines in narrower if len(lines) <= len(greedy_lines))


def paint_lines(canvas: Canvas, rect: QRectF, lines: Sequence[str], size: int, color: Color) -> None:
    for index, line in enumerate(lines):
        canvas.text(
            QRectF(rect.x(), rect.y() + index * LINE_SPACING * size, rect.width(), LINE_SPACING * size),
            line,
            size,
            color,
            CENTER,
        )


def _format_value(value: float) -> str:
    """Format a value with about four digits."""
    size = abs(value)
    return f"{value:z.{3 if size < 10 else 1 if size < 1000 else 0}f}" if size < 1e5 else f"{value:.0e}"
