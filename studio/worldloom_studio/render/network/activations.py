"""Paint a network's activations at one moment: nodes coloured by their values, and edges by their contributions."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPen

from worldloom.agents import Policy
from worldloom.analysis.activations import read_moment
from worldloom.analysis.episodes import Moment
from worldloom.analysis.network.layer_graph import GraphLayer
from worldloom.analysis.network.reader import LayerOutputs
from worldloom.analysis.summary_graph import GraphActivations, SummaryGraph, UnitNode
from worldloom_studio.models.formatting import format_compact
from worldloom_studio.render import colormap
from worldloom_studio.render.canvas import (
    CENTER,
    LEFT,
    RIGHT,
    CachedLayer,
    Canvas,
    Color,
    inset,
    mix,
    square,
    translucent,
)
from worldloom_studio.render.network.diagram import shape_text
from worldloom_studio.render.network.layout import CAPTION_HEIGHT, LayerSlot, NetworkLayout

__all__ = ["ActivationPainter"]

_MAX_EDGES = 130
_OPACITIES = (0.2, 0.42, 0.85)
_INPUT_LIMIT = 2.0
"""The limit of the inputs' colour scale, in standard deviations."""


class ActivationPainter:
    """Paints a policy's network with its activations, at sizes that suit a `rect` of about 500 × 400.

    It never changes the policy, and may be used from any one thread. Given the `moments` that it will paint, it shows
    the units that vary most among them.
    """

    def __init__(self, policy: Policy, moments: Sequence[Moment] = ()) -> None:
        self.graph = SummaryGraph(policy, moments)
        self.layout: NetworkLayout | None = None
        self._rect, self._edge_layer, self._label_layer = QRectF(), CachedLayer(), CachedLayer()
        self._edges: dict[tuple[str, str], list[QLineF]] = {}

    def lay_out(self, canvas: Canvas, rect: QRectF) -> NetworkLayout:
        if self.layout is None or rect != self._rect:
            self._rect, self.layout = QRectF(rect), NetworkLayout(self.graph, rect, canvas.fonts)
            slots = self.layout.slots
            self._edges = {
                (source, key): [QLineF(start, end) for end in slot.centers for start in slots[source].centers]
                for key, slot in slots.items()
                for source in slot.layer.sources
            }
        return self.layout

    def paint(self, canvas: Canvas, rect: QRectF, moment: Moment, values: LayerOutputs | None = None) -> None:
        """Paint the network at `moment`. Pass the layers' activations as `values` if they are already computed."""
        layout = self.lay_out(canvas, rect)
        activations = layout.subgraph.activations(values or read_moment(self.graph.reader, moment))
        self._edge_layer.paint(canvas, rect, layout, self._paint_all_edges)
        self._paint_strongest_edges(canvas, activations)
        self._label_layer.paint(canvas, rect, layout, lambda canvas: _paint_labels(canvas, layout))
        for slot in layout.slots.values():
            if slot.layer.is_image:
                _paint_channels(canvas, layout, slot, activations)
            elif slot.layer.kind == "output" and slot.layer.label != "value":
                _paint_actions(canvas, layout, slot, moment)
            else:
                node_values = activations.node_values[slot.layer.key]
                _paint_nodes(canvas, slot, node_values, _color_limit(slot.layer, node_values))

    def _paint_all_edges(self, canvas: Canvas) -> None:
        canvas.painter.setPen(QPen(translucent(canvas.theme.muted, 0.04), 0))
        for edges in self._edges.values():
            canvas.painter.drawLines(edges)

    def _paint_strongest_edges(self, canvas: Canvas, activations: GraphActivations) -> None:
        """Paint the strongest few edges into each layer, with one draw call for each sign and strength."""
        lines_by_grade: dict[int, list[QLineF]] = {}
        strongest: dict[str, float] = {}
        for (_, target), contributions in activations.contributions.items():
            strongest[target] = max(strongest.get(target, 1e-12), float(np.abs(contributions).max()))
        total = sum(contributions.size for contributions in activations.contributions.values())
        for link, contributions in activations.contributions.items():
            strengths, edges = np.nan_to_num(contributions.ravel() / strongest[link[1]]), self._edges[link]
            kept = np.argsort(-np.abs(strengths))[: max(3, _MAX_EDGES * contributions.size // total)]
            grades = np.sign(strengths[kept]) * np.searchsorted((0.06, 0.3, 0.6), np.abs(strengths[kept]))
            for index, grade in zip(kept.tolist(), grades.astype(int).tolist(), strict=True):
                lines_by_grade.setdefault(grade, []).append(edges[index])
        for grade in sorted(lines_by_grade.keys() - {0}, key=abs):
            color = translucent(colormap.sign_color(canvas.theme, grade > 0), _OPACITIES[abs(grade) - 1])
            # A hairline is many times quicker to draw than a line that scales.
            canvas.painter.setPen(QPen(color, 1 if abs(grade) == len(_OPACITIES) else 0))
            canvas.painter.drawLines(lines_by_grade[grade])


def _paint_labels(canvas: Canvas, layout: NetworkLayout) -> None:
    """Paint what never changes above the edges: names, captions, and the rims of the nodes."""
    rim_color = mix(canvas.theme.line, canvas.theme.muted, 0.25)
    for slot in layout.slots.values():
        if slot.layer.kind == "memory":
            _paint_recurrence(canvas, slot)
        _paint_caption(canvas, slot, layout.subgraph.nodes[slot.layer.key])
        for center, node in zip(slot.centers, layout.subgraph.nodes[slot.layer.key], strict=True):
            canvas.rounded_rect(
                square(center, 2 * slot.radius + 2), rim_color, 1 if slot.layer.is_image else slot.radius + 1
            )
            if slot.layer.kind == "input" or slot.layer.label == "value":
                _paint_name(canvas, layout, slot, center, node.name, canvas.theme.muted)


def _color_limit(layer: GraphLayer, values: colormap.Array) -> float:
    if layer.kind == "input":
        return _INPUT_LIMIT
    if layer.activation == "tanh":
        return 1.0
    return max(float(np.abs(values).max()), 1.0 if layer.kind == "output" else 1e-6)


def _paint_nodes(canvas: Canvas, slot: LayerSlot, node_values: colormap.Array, limit: float) -> None:
    painter, colors = canvas.painter, colormap.diverging_colors(canvas.theme)
    painter.setPen(Qt.PenStyle.NoPen)
    for center, color_index in zip(slot.centers, colormap.color_indices(node_values, limit).tolist(), strict=True):
        painter.setBrush(colors[color_index])
        painter.drawEllipse(center, slot.radius, slot.radius)


def _paint_channels(canvas: Canvas, layout: NetworkLayout, slot: LayerSlot, activations: GraphActivations) -> None:
    key = slot.layer.key
    limit = _color_limit(slot.layer, activations.node_values[key])
    for center, node in zip(slot.centers, layout.subgraph.nodes[key], strict=True):
        image = activations.outputs[key][node.unit]
        colormap.paint_heatmap(canvas, square(center, 2 * slot.radius), image.reshape(-1, image.shape[-1]), limit)


def _paint_actions(canvas: Canvas, layout: NetworkLayout, slot: LayerSlot, moment: Moment) -> None:
    theme, nodes, chosen_outputs = canvas.theme, layout.subgraph.nodes[slot.layer.key], moment.chosen_outputs
    action_mask = moment.universe.action_spec.effective_mask(moment.action_mask)
    units = [node.unit for node in nodes]
    _paint_nodes(canvas, slot, _action_preferences(moment, slot.layer)[units], 1)
    for center, node in zip(slot.centers, nodes, strict=True):
        is_chosen = node.unit in chosen_outputs
        if is_chosen:
            canvas.stroke(theme.text, 1.5).drawEllipse(center, slot.radius, slot.radius)
        is_masked = not action_mask[node.unit]
        color = theme.text if is_chosen else mix(theme.muted, theme.panel, 0.5 * is_masked)
        _paint_name(canvas, layout, slot, center, node.name, color, is_chosen)


def _action_preferences(moment: Moment, layer: GraphLayer) -> colormap.Array:
    """Return each action's preference relative to the chosen one, from 0 to 1; or continuous actions, from -1 to 1."""
    spec, outputs = moment.universe.action_spec, moment.thought.action_outputs
    preferences = outputs / max(1.0, float(np.abs(outputs).max()))
    scale = 1.0 if layer.label == "policy" else max(float(outputs.std()), 1e-9)
    for choice, chosen in zip(spec.choices, moment.chosen_outputs, strict=True):
        preferences[choice.outputs] = np.exp(np.minimum(outputs[choice.outputs] - outputs[chosen], 0) / scale)
    return preferences * spec.effective_mask(moment.action_mask)


def _paint_name(
    canvas: Canvas, layout: NetworkLayout, slot: LayerSlot, center: QPointF, name: str, color: Color, bold: bool = False
) -> None:
    is_input, gap = slot.layer.kind == "input", slot.radius + 5
    width = layout.margins[not is_input] - gap
    line = QRectF(center.x() + (-gap - width if is_input else gap), center.y() - 7, width, 14)
    canvas.text(line, name, layout.font_size, color, RIGHT if is_input else LEFT, bold)


def _paint_recurrence(canvas: Canvas, slot: LayerSlot) -> None:
    """Paint a loop with arrows around a recurrent layer's units."""
    ring = inset(QRectF(slot.centers[0], slot.centers[-1]), -slot.radius - 4)
    canvas.stroke(canvas.theme.good, 1.2).drawRoundedRect(ring, ring.width() / 2, ring.width() / 2)
    for x, sign in ((ring.left(), 1), (ring.right(), -1)):
        tip = QPointF(x, ring.center().y() + 2 * sign)
        canvas.painter.drawPolyline([tip + QPointF(-3.5, -5 * sign), tip, tip + QPointF(3.5, -5 * sign)])


def _paint_caption(canvas: Canvas, slot: LayerSlot, nodes: Sequence[UnitNode]) -> None:
    """Paint the longest of a layer's captions that fits."""
    rect, theme = slot.caption_rect, canvas.theme
    variants = caption_variants(slot.layer, nodes)
    fitting = (
        lines for lines in variants if all(canvas.fonts.text_width(line, 10) < rect.width() - 3 for line in lines)
    )
    lines = next(fitting, variants[-1])[: int(rect.height() // (CAPTION_HEIGHT / 2 - 2))]
    for index, text in enumerate(lines):
        width = min(canvas.fonts.text_width(text, 10) + 1, rect.width())
        left = max(rect.left(), min(slot.centers[0].x() - width / 2, rect.right() - width))
        line = QRectF(left, rect.y() + 2 + 12 * index, width, 12)
        canvas.rounded_rect(line, translucent(theme.panel, 0.85), 3)
        canvas.text(line, text, 10, mix(theme.muted, theme.text, 0 if index else 0.6), CENTER)


def caption_variants(layer: GraphLayer, nodes: Sequence[UnitNode]) -> list[tuple[str, str]]:
    """Return two-line captions for a layer, the longest first. Each says so if inputs or actions are left out."""
    shape, count = shape_text(layer), format_compact(layer.parameter_count)
    shown = sum(len(node.columns) for node in nodes)
    if layer.kind in ("input", "output") and shown < layer.size:
        shown_text = f"{len(nodes)} of {layer.shape[0]:,}" if layer.is_image else f"{shown:,} of {layer.size:,}"
        noun = "channels" if layer.is_image else "inputs" if layer.kind == "input" else "actions"
        name = layer.key.removeprefix("input:") if layer.kind == "input" else layer.label
        return [(f"{shown_text} {noun}", name), (shown_text, name)]
    if layer.kind == "input":
        return [(f"{shape} {'input' if layer.size == 1 else 'inputs'}", layer.key.removeprefix("input:"))]
    kind = {"convolution": "conv", "memory": "LSTM", "output": layer.label, "encoder": layer.label}.get(
        layer.kind, layer.activation
    )
    first = kind if layer.kind == "output" else f"{shape} {kind}"
    counts = [(first, count + word) for word in (" parameters", " params", "")]
    return [*counts, (shape, f"{kind} {count}"), (shape, kind)]
