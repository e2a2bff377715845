"""The Gradients view: each layer's gradient norm and update ratio over training, with a health summary."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from worldloom.analysis.anatomy import layer_name
from worldloom.analysis.gradients import NORM
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Label, Picker, column, menu_text, row, set_look
from worldloom_studio.models.inspect.brain.gradients import TITLES, layer_chart, layers, verdict
from worldloom_studio.panels.chart_view import ChartView
from worldloom_studio.panels.inspect.view import InspectView
from worldloom_studio.panels.panel import Promise


class GradientsView(InspectView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._family = NORM
        self._only: str | None = None
        self._drawn: object = None
        self.verdict = Label(tone="small")
        self.verdict.setWordWrap(True)
        self.verdict.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._families, self._layers = Picker("Measure"), Picker("Layers shown")
        self._families.picked.connect(self._show_family)
        self._layers.picked.connect(self._show_layer)
        self.chart = ChartView("Gradients of each layer over training")
        content = QWidget()
        content.setLayout(layout := column(self.chart, self.verdict, gap=6))
        layout.insertLayout(0, row(self._families, self._layers, None))
        layout.setStretch(1, 1)
        self._promise = Promise(content, commands.train)
        self.setLayout(column(self._promise))

    def refresh(self) -> None:
        studio = self.studio
        if not studio.snapshot:
            return
        history = studio.snapshot.history
        state = history, studio.theme, studio.is_training, self._family, self._only
        if state == self._drawn:
            return
        self._drawn, keys = state, layers(history)
        if not keys:
            sentence = "This run has not logged its layers' gradients. Train, and they appear here."
            self._promise.say(sentence, button=not studio.is_training)
            return
        only = self._only if self._only in keys else None
        self._families.offer(TITLES, self._family)
        self._layers.offer({None: "All layers", **{key: menu_text(layer_name(key)) for key in keys}}, only)
        self.chart.draw(layer_chart(history, self._family, studio.theme, only))
        words, is_warning = verdict(history)
        self.verdict.setText(words)
        set_look(self.verdict, "tone", "warning" if is_warning else "small")
        self._promise.keep()

    def _show_family(self, family: str) -> None:
        self._family = family
        self.refresh()

    def _show_layer(self, key: str | None) -> None:
        self._only = key
        self.refresh()
