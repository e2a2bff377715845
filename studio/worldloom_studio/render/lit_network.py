"""Paint a network's activations at one moment: nodes coloured by their values, and edges by their contributions."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPen

from worldloom.agents import Policy
from worldloom.analysis.activations import Values
from worldloom.analysis.anatomy import Part
from worldloom.analysis.circuit import Circuit, Flow, Node
from worldloom.analysis.episodes import Moment
from worldloom_studio.models.wording import compact
from worldloom_studio.render import heat
from worldloom_studio.render.canvas import CENTER, LEFT, RIGHT, Canvas, Color, Layer, inset, mix, square, translucent
from worldloom_studio.render.network import shape_text
from worldloom_studio.render.network_plan import CAPTION, Plan, Slot

__all__ = ["LitNetworkPainter"]

_MOST_EDGES = 130
_OPACITIES = (0.2, 0.42, 0.85)
_INPUT_LIMIT = 2.0
"""The limit of the inputs' colour scale, in standard deviations."""


class LitNetworkPainter:
    """Paints a policy's network with its activations, at sizes that suit a `rect` of about 500 × 400.

    It never changes the policy, and may be used from any one thread. Given the `moments` that it will paint, it shows
    the units that vary most among them.
    """

    def __init__(self, policy: Policy, moments: Sequence[Moment] = ()) -> None:
        self.circuit = Circuit(policy, moments)
        self.plan: Plan | None = None
        self._rect, self._web, self._words = QRectF(), Layer(), Layer()
        self._edges: dict[tuple[str, str], list[QLineF]] = {}

    def fit(self, canvas: Canvas, rect: QRectF) -> Plan:
        if self.plan is None or rect != self._rect:
            self._rect, self.plan = QRectF(rect), Plan(self.circuit, rect, canvas.type)
            slots = self.plan.slots
            self._edges = {
                (source, key): [QLineF(start, end) for end in slot.centers for start in slots[source].centers]
                for key, slot in slots.items()
                for source in slot.part.sources
            }
        return self.plan

    def paint(self, canvas: Canvas, rect: QRectF, moment: Moment, values: Values | None = None) -> None:
        """Paint the network at `moment`. Pass the layers' activations as `values` if they are already computed."""
        plan = self.fit(canvas, rect)
        flow = plan.excerpt.flow(values or self.circuit.probe.now(moment))
        self._web.paint(canvas, rect, plan, self._paint_web)
        self._paint_edges(canvas, flow)
        self._words.paint(canvas, rect, plan, lambda canvas: _paint_words(canvas, plan))
        for slot in plan.slots.values():
            if slot.part.is_image:
                _paint_channels(canvas, plan, slot, flow)
            elif slot.part.kind == "output" and slot.part.label != "value":
                _paint_actions(canvas, plan, slot, moment)
            else:
                levels = flow.levels[slot.part.key]
                _paint_nodes(canvas, slot, levels, _limit(slot.part, levels))

    def _paint_web(self, canvas: Canvas) -> None:
        canvas.painter.setPen(QPen(translucent(canvas.theme.muted, 0.04), 0))
        for edges in self._edges.values():
            canvas.painter.drawLines(edges)

    def _paint_edges(self, canvas: Canvas, flow: Flow) -> None:
        """Paint the strongest few edges into each layer, with one draw call for each sign and strength."""
        strokes: dict[int, list[QLineF]] = {}
        strongest: dict[str, float] = {}
        for (_, target), pushes in flow.pushes.items():
            strongest[target] = max(strongest.get(target, 1e-12), float(np.abs(pushes).max()))
        total = sum(pushes.size for pushes in flow.pushes.values())
        for link, pushes in flow.pushes.items():
            shares, edges = np.nan_to_num(pushes.ravel() / strongest[link[1]]), self._edges[link]
            kept = np.argsort(-np.abs(shares))[: max(3, _MOST_EDGES * pushes.size // total)]
            grades = np.sign(shares[kept]) * np.searchsorted((0.06, 0.3, 0.6), np.abs(shares[kept]))
            for index, grade in zip(kept.tolist(), grades.astype(int).tolist(), strict=True):
                strokes.setdefault(grade, []).append(edges[index])
        for grade in sorted(strokes.keys() - {0}, key=abs):
            color = translucent(heat.sign_color(canvas.theme, grade > 0), _OPACITIES[abs(grade) - 1])
            # A hairline is many times quicker to draw than a line that scales.
            canvas.painter.setPen(QPen(color, 1 if abs(grade) == len(_OPACITIES) else 0))
            canvas.painter.drawLines(strokes[grade])


def _paint_words(canvas: Canvas, plan: Plan) -> None:
    """Paint what never changes above the edges: names, captions, and the rims of the nodes."""
    rim = mix(canvas.theme.line, canvas.theme.muted, 0.25)
    for slot in plan.slots.values():
        if slot.part.kind == "memory":
            _paint_loop(canvas, slot)
        _paint_caption(canvas, slot, plan.excerpt.nodes[slot.part.key])
        for center, node in zip(slot.centers, plan.excerpt.nodes[slot.part.key], strict=True):
            canvas.box(square(center, 2 * slot.radius + 2), rim, 1 if slot.part.is_image else slot.radius + 1)
            if slot.part.kind == "input" or slot.part.label == "value":
                _paint_name(canvas, plan, slot, center, node.name, canvas.theme.muted)


def _limit(part: Part, values: heat.Numbers) -> float:
    if part.kind == "input":
        return _INPUT_LIMIT
    if part.activation == "tanh":
        return 1.0
    return max(float(np.abs(values).max()), 1.0 if part.kind == "output" else 1e-6)


def _paint_nodes(canvas: Canvas, slot: Slot, levels: heat.Numbers, limit: float) -> None:
    painter, colors = canvas.painter, heat.colors(canvas.theme)
    painter.setPen(Qt.PenStyle.NoPen)
    for center, shade in zip(slot.centers, heat.shades(levels, limit).tolist(), strict=True):
        painter.setBrush(colors[shade])
        painter.drawEllipse(center, slot.radius, slot.radius)


def _paint_channels(canvas: Canvas, plan: Plan, slot: Slot, flow: Flow) -> None:
    key = slot.part.key
    limit = _limit(slot.part, flow.levels[key])
    for center, node in zip(slot.centers, plan.excerpt.nodes[key], strict=True):
        image = flow.values[key][node.unit]
        heat.paint_heat(canvas, square(center, 2 * slot.radius), image.reshape(-1, image.shape[-1]), limit)


def _paint_actions(canvas: Canvas, plan: Plan, slot: Slot, moment: Moment) -> None:
    theme, nodes, choice = canvas.theme, plan.excerpt.nodes[slot.part.key], moment.thought.choice
    units = [node.unit for node in nodes]
    _paint_nodes(canvas, slot, _appeal(moment, slot.part)[units], 1)
    for center, node in zip(slot.centers, nodes, strict=True):
        is_chosen = not choice.ndim and node.unit == choice
        if is_chosen:
            canvas.stroke(theme.text, 1.5).drawEllipse(center, slot.radius, slot.radius)
        is_masked = not choice.ndim and not moment.allowed[node.unit]
        color = theme.text if is_chosen else mix(theme.muted, theme.panel, 0.5 * is_masked)
        _paint_name(canvas, plan, slot, center, node.name, color, is_chosen)


def _appeal(moment: Moment, part: Part) -> heat.Numbers:
    """Return each action's preference relative to the chosen one, from 0 to 1; or continuous actions, from -1 to 1."""
    scores, choice = moment.thought.scores, moment.thought.choice
    if choice.ndim:
        return scores / max(1.0, float(np.abs(scores).max()))
    behind = np.minimum(scores - scores[choice], 0)
    scale = 1.0 if part.label == "policy" else max(float(scores.std()), 1e-9)
    return np.exp(behind / scale) * moment.allowed


def _paint_name(
    canvas: Canvas, plan: Plan, slot: Slot, center: QPointF, name: str, color: Color, bold: bool = False
) -> None:
    is_input, gap = slot.part.kind == "input", slot.radius + 5
    width = plan.margins[not is_input] - gap
    line = QRectF(center.x() + (-gap - width if is_input else gap), center.y() - 7, width, 14)
    canvas.text(line, name, plan.size, color, RIGHT if is_input else LEFT, bold)


def _paint_loop(canvas: Canvas, slot: Slot) -> None:
    """Paint a loop with arrows around a recurrent layer's units."""
    ring = inset(QRectF(slot.centers[0], slot.centers[-1]), -slot.radius - 4)
    canvas.stroke(canvas.theme.good, 1.2).drawRoundedRect(ring, ring.width() / 2, ring.width() / 2)
    for x, way in ((ring.left(), 1), (ring.right(), -1)):
        tip = QPointF(x, ring.center().y() + 2 * way)
        canvas.painter.drawPolyline([tip + QPointF(-3.5, -5 * way), tip, tip + QPointF(3.5, -5 * way)])


def _paint_caption(canvas: Canvas, slot: Slot, nodes: Sequence[Node]) -> None:
    """Paint the longest of a layer's captions that fits."""
    rect, theme = slot.caption, canvas.theme
    wordings = captions(slot.part, nodes)
    fitting = (lines for lines in wordings if all(canvas.type.width(line, 10) < rect.width() - 3 for line in lines))
    lines = next(fitting, wordings[-1])[: int(rect.height() // (CAPTION / 2 - 2))]
    for index, text in enumerate(lines):
        width = min(canvas.type.width(text, 10) + 1, rect.width())
        left = max(rect.left(), min(slot.centers[0].x() - width / 2, rect.right() - width))
        line = QRectF(left, rect.y() + 2 + 12 * index, width, 12)
        canvas.box(line, translucent(theme.panel, 0.85), 3)
        canvas.text(line, text, 10, mix(theme.muted, theme.text, 0 if index else 0.6), CENTER)


def captions(part: Part, nodes: Sequence[Node]) -> list[tuple[str, str]]:
    """Return two-line captions for a layer, the longest first. Each says so if inputs or actions are left out."""
    shape, count = shape_text(part), compact(part.parameters)
    shown = sum(len(node.columns) for node in nodes)
    if part.kind in ("input", "output") and shown < part.size:
        share = f"{len(nodes)} of {part.shape[0]:,}" if part.is_image else f"{shown:,} of {part.size:,}"
        noun = "channels" if part.is_image else "inputs" if part.kind == "input" else "actions"
        name = part.key.removeprefix("input:") if part.kind == "input" else part.label
        return [(f"{share} {noun}", name), (share, name)]
    if part.kind == "input":
        return [(f"{shape} {'input' if part.size == 1 else 'inputs'}", part.key.removeprefix("input:"))]
    kind = {"convolution": "conv", "memory": "LSTM", "output": part.label}.get(part.kind, part.activation)
    first = kind if part.kind == "output" else f"{shape} {kind}"
    counts = [(first, count + word) for word in (" parameters", " params", "")]
    return [*counts, (shape, f"{kind} {count}"), (shape, kind)]
