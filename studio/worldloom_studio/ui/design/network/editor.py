"""The Network tab: the choice of learner, a diagram of its network, and pages of its hyperparameters."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from worldloom.learners import learner_title
from worldloom.plugins import installed_plugins
from worldloom_studio.models.design.network import hyperparameters, layers
from worldloom_studio.models.design.network.learner_preview import LearnerPlan, LearnerPreview, LearnerPreviewModel
from worldloom_studio.models.formatting import format_compact
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render.canvas import RIGHT, Canvas
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.network.diagram_view import NetworkDiagramView
from worldloom_studio.ui.design.network.settings_group import SettingsGroupView
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget
from worldloom_studio.ui.widgets.controls import ElidedLabel, Label, Picker, hbox, menu_text, vbox
from worldloom_studio.ui.widgets.editor_widgets import (
    PageTabs,
    Repeater,
    container,
    scrollable,
    two_column_grid,
    wrapped_label,
)
from worldloom_studio.ui.workspace.edit_commands import EditCommands

if TYPE_CHECKING:
    from worldloom.analysis.network.layer_graph import GraphLayer, LayerGraph

_LOADING = "Loading the learners. The network and its settings appear in a moment."


class LearningRatePlot(CanvasWidget):
    def __init__(self) -> None:
        super().__init__("Learning rate over updates")
        self.updates, self.learning_rates = [0, 1], [1.0, 1.0]
        self.setFixedHeight(96)

    def set_schedule(self, updates: list[int], learning_rates: list[float]) -> None:
        self.updates, self.learning_rates = updates, learning_rates
        self.setAccessibleDescription(
            f"From {learning_rates[0]:g} to {learning_rates[-1]:.2g} in {updates[-1]:,} updates"
        )
        self.update()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        plot_rect, peak, last = (
            rect.adjusted(54, 10, -4, -20),
            max(self.learning_rates),
            self.updates[-1],
        )
        points = [
            QPointF(
                plot_rect.left() + plot_rect.width() * update / last,
                plot_rect.bottom() - plot_rect.height() * learning_rate / peak,
            )
            for update, learning_rate in zip(self.updates, self.learning_rates, strict=True)
        ]
        theme = self.theme
        for y, learning_rate in ((plot_rect.top(), peak), (plot_rect.bottom(), 0)):
            canvas.stroke(theme.line, 1).drawLine(QPointF(plot_rect.left(), y), QPointF(plot_rect.right(), y))
            canvas.text(QRectF(0, y - 8, plot_rect.left() - 6, 16), f"{learning_rate:.3g}", 11, theme.muted, RIGHT)
        axis_rect = QRectF(plot_rect.left(), plot_rect.bottom() + 3, plot_rect.width(), 16)
        canvas.text(axis_rect, "0", 11, theme.muted)
        canvas.text(axis_rect, f"{format_compact(last)} updates", 11, theme.muted, RIGHT)
        canvas.stroke(theme.accent, 2).drawPolyline(points)


class NetworkEditor(Editor):
    title = "Network"
    file_stems = ("brain", "training")

    def __init__(
        self, workspace: Workspace, engine: EngineLoader, training: TrainingModel, edit_commands: EditCommands
    ) -> None:
        super().__init__(workspace, edit_commands)
        self._engine, self._training = engine, training
        self._model, self._previewed_document = LearnerPreviewModel(), self.document
        self._preview: LearnerPreview | None = None
        self._last_focus: object = None
        self.learner_picker, self.type_picker, self.parameter_count = (
            Picker("Learner"),
            Picker("Type of network"),
            ElidedLabel("title"),
        )
        self.learner_picker.picked.connect(lambda name: self.try_edit(lambda: self._choose_learner(name)))
        self.type_picker.picked.connect(lambda network_type: self.try_edit(lambda: self._choose_type(network_type)))
        self.encoder_picker = Picker("Encoder")
        self.encoder_picker.picked.connect(lambda name: self.try_edit(lambda: layers.set_encoder(self.document, name)))
        self.error_label, self.override_warning = wrapped_label(tone="warning"), wrapped_label(tone="warning")
        self.diagram, self.learning_rate_plot = NetworkDiagramView(), LearningRatePlot()
        self.diagram.clicked.connect(self._select_layer)

        self.groups = {
            title: Repeater(lambda _: SettingsGroupView(self), two_column_grid())
            for title in ("Layers", "Optimiser", "Learning", "Pace")
        }
        self._gpu_note = wrapped_label("A GPU has defaults of its own: wider layers, and worlds that multiply.")
        footers: dict[str, list[QWidget]] = {
            "Optimiser": [self.learning_rate_plot],
            "Pace": [self._gpu_note],
        }
        self._scroll_areas = {
            title: scrollable(container(vbox(groups, *footers.get(title, ()), None, margins=(0, 0, 6, 0), spacing=10)))
            for title, groups in self.groups.items()
        }
        layers_page = vbox()
        layers_page.addWidget(scrollable(self.diagram), 1)
        layers_page.addWidget(self._scroll_areas["Layers"], 1)
        self.pages = PageTabs({**self._scroll_areas, "Layers": container(layers_page)})
        self.pages.page_changed.connect(self._on_page_changed)
        self.pages.header.addWidget(Label("Grey values are defaults", "small"))

        top = hbox(
            Label("Learner", "muted"),
            self.learner_picker,
            6,
            Label("Network", "muted"),
            self.type_picker,
            self.encoder_picker,
            None,
            self.parameter_count,
        )
        body = vbox(container(top), self.override_warning, self.error_label, margins=(4, 4, 0, 0), spacing=8)
        body.addWidget(self.pages, 1)
        body.addStretch()
        self.placeholder, self._stack = wrapped_label(tone="muted"), QStackedWidget()
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack.addWidget(self.placeholder)
        self._stack.addWidget(container(body))
        self.setLayout(vbox(self._stack))

    @property
    def plan(self) -> LearnerPlan | None:
        return self._preview.plan if self._preview else None

    def refresh(self) -> None:
        engine, universe, document = self._engine, self.workspace.checker.universe, self.document
        if document is not self._previewed_document:
            self._model, self._previewed_document = LearnerPreviewModel(), document
        is_ready = engine.succeeded and universe and self._model.poll(universe, document.draft.pack)
        if self._model.preview is not self._preview and (is_ready or not self._model.preview):
            self._preview, self._shown_state = self._model.preview, None
        if engine.error:
            self.placeholder.setText(f"The learners could not be loaded.\n{engine.error}")
        else:
            error_text = "The network depends on what the agent sees and does.\nMend the pack's errors to see it."
            self.placeholder.setText(_LOADING if universe else error_text)
        self._stack.setCurrentIndex(self._preview is not None)
        if is_ready and self._preview:
            self._update_override_warning(document.draft.pack.brain.learner)
            super().refresh()

    def show_pack(self, pack: Any) -> None:
        assert self._preview is not None
        learner, plan = pack.brain.learner, self.plan
        self.learner_picker.set_choices(
            {name: learner_title(name) for name in (*self._preview.compatible_learners, learner)}, learner
        )
        self.error_label.setText(self._preview.error)
        self.error_label.setVisible(bool(self._preview.error))
        self.parameter_count.setText(_parameter_count_text(plan.layer_graph) if plan and plan.layer_graph else "")
        self._gpu_note.setVisible(bool(plan and plan.differs_on_gpu))
        self.type_picker.setEnabled(plan is not None)
        self._show_encoders(pack.brain.architecture and pack.brain.architecture.encoder)
        self.pages.setVisible(plan is not None)
        if plan:
            self._show_plan(pack, plan)

    def _show_encoders(self, chosen: Any) -> None:
        """Offer the plug-in encoders, if there are any."""
        names = [*installed_plugins("encoders"), *([chosen.type] if chosen else [])]
        choices = {None: "Built-in encoders"} | {name: menu_text(f"Encoder: {name}") for name in names}
        self.encoder_picker.set_choices(
            choices, chosen and chosen.type, menu_text(chosen.type) if chosen else "Encoder"
        )
        self.encoder_picker.setVisible(bool(names))

    def _show_plan(self, pack: Any, plan: LearnerPlan) -> None:
        focus, pages, effective_pack = (
            self.document.focus,
            hyperparameters.settings_pages(pack, plan),
            hyperparameters.effective_pack(pack, plan),
        )
        self.type_picker.set_choices(
            {name: name.capitalize() for name in plan.settings.network_types}, plan.settings.network.type
        )
        self.diagram.set_layer_graph(plan.layer_graph, layers.parts_at(plan, focus.path))
        self.learning_rate_plot.set_schedule(*hyperparameters.learning_rate_curve(plan))
        with QSignalBlocker(self.pages):
            for index, groups in enumerate(pages.values()):
                if focus is not self._last_focus and any(group.contains(focus.path) for group in groups):
                    self.pages.set_index(index)
        self._last_focus, (title, groups) = focus, list(pages.items())[self.pages.index]
        for view, group in zip(self.groups[title].set_count(len(groups)), groups, strict=True):
            view.set_group(group, effective_pack)

    def _on_page_changed(self) -> None:
        """Refresh the new page, since only the visible one is kept up to date."""
        self._shown_state = None
        self.refresh()

    def _update_override_warning(self, learner: str) -> None:
        """Warn if the top bar's choice of learner overrides the pack's."""
        other = self._training.setup.learner or learner
        self.override_warning.setVisible(other != learner)
        self.override_warning.setText(
            f"{learner_title(other)} is chosen beside Train, and brings its own network, optimiser and pace."
        )

    def _choose_learner(self, name: str) -> None:
        if name != self.document.draft.pack.brain.learner:
            self.document.put(("brain", "algorithm"), name)
        self._training.change_setup(learner=None)

    def _choose_type(self, network_type: str) -> None:
        if self.plan:
            layers.set_architecture_type(self.document, self.plan.settings.network, network_type)

    def _select_layer(self, layer: "GraphLayer") -> None:
        path = layers.path_of_part(self.plan, layer.key) if self.plan else ()
        self.try_edit(lambda: self.document.select(path))
        for view in self.groups["Layers"].widgets:
            if view.group.contains(path):
                widget = (
                    view.layers.widgets[int(path[-1])].slider
                    if isinstance(path[-1], int)
                    else view.form.row_widget_at(path)
                )
                if widget:
                    widget.setFocus()
                    self._scroll_areas["Layers"].ensureWidgetVisible(widget)


def _parameter_count_text(layer_graph: "LayerGraph") -> str:
    model = f", and {layer_graph.model_parameter_count:,} in its model" if layer_graph.model_parameter_count else ""
    return f"{layer_graph.parameter_count:,} parameters{model}"
