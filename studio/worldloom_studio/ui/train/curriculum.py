"""The Curriculum panel: the run's stages, and its progress towards leaving the current one."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QFrame, QLabel, QScrollArea, QSizePolicy, QWidget

from worldloom_studio.models.formatting import elide
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.train.curriculum import CurriculumSummary, curriculum_summary
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.theme import Theme
from worldloom_studio.ui.train.commands import TrainCommands
from worldloom_studio.ui.widgets.controls import (
    Button,
    CommandButton,
    Label,
    icon,
    plain_tooltip,
    set_style_property,
    vbox,
)
from worldloom_studio.ui.widgets.panel import Panel, Placeholder

if TYPE_CHECKING:
    from worldloom.training import MilestoneReading

_MAX_NAME_LENGTH = 22


class CurriculumPanel(Panel):
    title = "Curriculum"

    def __init__(
        self, workspace: Workspace, engine: EngineLoader, training: TrainingModel, train_commands: TrainCommands
    ) -> None:
        super().__init__()
        self._workspace, self._engine, self._training = workspace, engine, training
        self._shown_state: object = None
        self._last_geometry: object = None
        self.stage_buttons: list[Button] = []
        self.conditions = StageConditions()
        self._layout = vbox(self.conditions, None, spacing=2)
        self._scroll_area = QScrollArea(widgetResizable=True)
        self._scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll_area.setWidget(content := QWidget())
        content.setLayout(self._layout)
        self._placeholder = Placeholder(self._scroll_area, train_commands.add_curriculum)
        self._hold_button = CommandButton(train_commands.hold_stage, "toggle")
        self.set_body(vbox(self._placeholder, margins=(8, 0, 8, 8)), self.heading, None, self._hold_button)

    def refresh(self) -> None:
        summary = curriculum_summary(self._engine, self._training)
        if (
            state := (summary, self._training.can_control_run, self._workspace.theme, self._workspace.checker.universe)
        ) != self._shown_state:
            self._shown_state = state
            self._hold_button.setVisible(summary is not None)
            if summary:
                self._show_stages(summary)
                self._placeholder.show_content()
            else:
                self._show_placeholder()
        elif (
            summary and (geometry := (summary.stage, self.conditions.geometry(), self.height())) != self._last_geometry
        ):
            self._last_geometry = geometry
            for widget in (self.conditions, self.stage_buttons[summary.stage - 1]):
                self._scroll_area.ensureWidgetVisible(widget, 0, 0)

    def _show_placeholder(self) -> None:
        universe = self._workspace.checker.universe
        if universe is None:
            self._placeholder.show_message("The stages appear here once the pack has no errors.", button=False)
        elif len(universe.stages) > 1:
            self._placeholder.show_message("Apply your edits, or start a new run, to train in stages.", button=False)
        elif universe.source.kind.has_meters:
            self._placeholder.show_message(
                "A curriculum starts gently and gets harder as the agent learns. It is set in training.yaml."
            )
        else:
            self._placeholder.show_message("A curriculum trains in stages, each with changes of its own to the pack.")

    def _show_stages(self, summary: CurriculumSummary) -> None:
        while len(self.stage_buttons) > len(summary.names):
            self.stage_buttons.pop().deleteLater()
        while len(self.stage_buttons) < len(summary.names):
            self._add_stage_button()
        for number, (button, name) in enumerate(zip(self.stage_buttons, summary.names, strict=True), start=1):
            is_current = number == summary.stage
            style = ("check-circle", "good") if number < summary.stage else ("circle-outline", "muted")
            button.set_label(elide(name, _MAX_NAME_LENGTH), *(("circle-slice-5", "accent") if is_current else style))
            set_style_property(button, "present", is_current)
            can_force = self._training.can_control_run and not is_current
            button.setCursor(Qt.CursorShape.PointingHandCursor if can_force else Qt.CursorShape.ArrowCursor)
            hint = "\nClick to force this stage" if can_force else ""
            button.setToolTip(plain_tooltip(summary.summaries[number - 1] + hint))
        current = self.stage_buttons[summary.stage - 1]
        if self._layout.indexOf(self.conditions) != self._layout.indexOf(current) + 1:
            self._layout.removeWidget(self.conditions)
            self._layout.insertWidget(self._layout.indexOf(current) + 1, self.conditions)
        self.conditions.set_summary(summary, self._workspace.theme)

    def _add_stage_button(self) -> None:
        self.stage_buttons.append(button := Button("", tone="stage"))
        button.restyle(self._workspace.theme)
        button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        button.clicked.connect(partial(self._force_stage, len(self.stage_buttons)))
        self._layout.insertWidget(self._layout.count() - 1, button)

    def _force_stage(self, number: int) -> None:
        self._workspace.execute(partial(self._training.force_stage, number))


class StageConditions(QFrame):
    """The current stage's conditions for advancing and retreating, and what is holding the run back."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("inset")
        self.advance, self.retreat = (
            _ConditionList(("timer-sand", "warning"), ("check", "good")),
            _ConditionList(("undo-variant", "muted"), ("undo-variant", "danger")),
        )
        self.status_label, self._retreat_heading = _wrapped_label("note"), Label("Goes back if", "small")
        self.basis_label = _wrapped_label("small")
        self.setLayout(
            vbox(
                self.basis_label,
                self.advance,
                self.status_label,
                self._retreat_heading,
                self.retreat,
                margins=(8, 8, 6, 8),
            )
        )

    def set_summary(self, summary: CurriculumSummary, theme: Theme) -> None:
        self.advance.set_conditions(summary.advance, theme)
        self.retreat.set_conditions(summary.retreat, theme)
        self.basis_label.setText(summary.basis_note)
        self.basis_label.setVisible(bool(summary.basis_note))
        self.status_label.setText(summary.status)
        self.status_label.setVisible(bool(summary.status))
        self._retreat_heading.setVisible(bool(summary.retreat))
        self.setVisible(bool(summary.advance or summary.retreat or summary.status))


class _ConditionList(QWidget):
    def __init__(self, unmet: tuple[str, str], met: tuple[str, str]) -> None:
        """`unmet` and `met` are each an icon's name and the name of a theme colour."""
        super().__init__()
        self.labels: list[Label] = []
        self._styles = unmet, met
        self._form = QFormLayout(self, horizontalSpacing=6, verticalSpacing=5)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._icons: list[QLabel] = []

    def set_conditions(self, conditions: Sequence["MilestoneReading"], theme: Theme) -> None:
        while len(self.labels) > len(conditions):
            self._form.removeRow(len(self.labels) - 1)
            del self.labels[-1], self._icons[-1]
        while len(self.labels) < len(conditions):
            self._icons.append(QLabel())
            self.labels.append(_wrapped_label("small"))
            self._form.addRow(self._icons[-1], self.labels[-1])
        for icon_label, label, condition in zip(self._icons, self.labels, conditions, strict=True):
            name, color = self._styles[bool(condition.met)]
            icon_label.setPixmap(icon(name, getattr(theme, color)).pixmap(15))
            label.setText(str(condition))
            set_style_property(label, "alert", color)
        self.setVisible(bool(conditions))


def _wrapped_label(tone: str) -> Label:
    label = Label(tone=tone)
    label.setWordWrap(True)
    return label
