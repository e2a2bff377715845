"""The Gradients view: each layer's gradient norm and update ratio over training, with a health summary."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from worldloom.analysis.gradients import NORM_PREFIX
from worldloom.analysis.network.layer_graph import layer_name
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.inspect.network.gradients import TITLES, health_summary, layer_chart, logged_layers
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.train.commands import TrainCommands
from worldloom_studio.ui.widgets.controls import Label, Picker, hbox, menu_text, set_style_property, vbox
from worldloom_studio.ui.widgets.panel import Placeholder
from worldloom_studio.ui.widgets.plots.chart_view import ChartView


class GradientsView(InspectView):
    def __init__(
        self,
        workspace: Workspace,
        training: TrainingModel,
        inspection: InspectionModel,
        train_commands: TrainCommands,
        inspect_commands: InspectCommands,
    ) -> None:
        super().__init__(inspection, inspect_commands)
        self._workspace, self._training = workspace, training
        self._metric_prefix = NORM_PREFIX
        self._layer: str | None = None
        self._shown_state: object = None
        self.health_label = Label(tone="small")
        self.health_label.setWordWrap(True)
        self.health_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._metric_picker, self._layer_picker = Picker("Measure"), Picker("Layers shown")
        self._metric_picker.picked.connect(self._set_metric)
        self._layer_picker.picked.connect(self._set_layer)
        self.chart = ChartView("Gradients of each layer over training")
        content = QWidget()
        content.setLayout(layout := vbox(self.chart, self.health_label, spacing=6))
        layout.insertLayout(0, hbox(self._metric_picker, self._layer_picker, None))
        layout.setStretch(1, 1)
        self._placeholder = Placeholder(content, train_commands.train)
        self.setLayout(vbox(self._placeholder))

    def refresh(self) -> None:
        if not self._training.snapshot:
            return
        history = self._training.snapshot.history
        state = history, self._workspace.theme, self._training.is_training, self._metric_prefix, self._layer
        if state == self._shown_state:
            return
        self._shown_state, keys = state, logged_layers(history)
        if not keys:
            message = "This run has not logged its layers' gradients. Train, and they appear here."
            self._placeholder.show_message(message, button=not self._training.is_training)
            return
        layer = self._layer if self._layer in keys else None
        self._metric_picker.set_choices(TITLES, self._metric_prefix)
        self._layer_picker.set_choices({None: "All layers", **{key: menu_text(layer_name(key)) for key in keys}}, layer)
        self.chart.set_chart(layer_chart(history, self._metric_prefix, self._workspace.theme, layer))
        text, is_warning = health_summary(history)
        self.health_label.setText(text)
        set_style_property(self.health_label, "tone", "warning" if is_warning else "small")
        self._placeholder.show_content()

    def _set_metric(self, metric_prefix: str) -> None:
        self._metric_prefix = metric_prefix
        self.refresh()

    def _set_layer(self, key: str | None) -> None:
        self._layer = key
        self.refresh()
