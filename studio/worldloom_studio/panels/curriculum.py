"""The Curriculum panel: the run's stages, and its progress towards leaving the current one."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QFrame, QLabel, QScrollArea, QSizePolicy, QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, CommandButton, Label, column, icon, plain_tip, set_look
from worldloom_studio.models.stages import Outline, outline
from worldloom_studio.models.wording import shorter
from worldloom_studio.panels.panel import Panel, Promise
from worldloom_studio.theme import Theme

if TYPE_CHECKING:
    from worldloom.training import Reading

_LONGEST_NAME = 22


class CurriculumPanel(Panel):
    title = "Curriculum"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._shown: object = None
        self._place: object = None
        self.stages: list[Button] = []
        self.conditions = Conditions()
        self._rows = column(self.conditions, None, gap=2)
        self._scroller = QScrollArea(widgetResizable=True)
        self._scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroller.setWidget(content := QWidget())
        content.setLayout(self._rows)
        self._promise = Promise(self._scroller, commands.add_curriculum)
        self._hold = CommandButton(commands.hold_stage, "toggle")
        self.assemble(column(self._promise, margins=(8, 0, 8, 8)), self.heading, None, self._hold)

    def refresh(self) -> None:
        studio, plan = self.studio, outline(self.studio)
        if (state := (plan, studio.can_steer, studio.theme, studio.checker.universe)) != self._shown:
            self._shown = state
            self._hold.setVisible(plan is not None)
            if plan:
                self._show(plan)
                self._promise.keep()
            else:
                self._explain_absence()
        elif plan and (place := (plan.stage, self.conditions.geometry(), self.height())) != self._place:
            self._place = place
            for widget in (self.conditions, self.stages[plan.stage - 1]):
                self._scroller.ensureWidgetVisible(widget, 0, 0)

    def _explain_absence(self) -> None:
        universe = self.studio.checker.universe
        if universe is None:
            self._promise.say("The stages appear here once the pack has no errors.", button=False)
        elif len(universe.stages) > 1:
            self._promise.say("Apply your edits, or start a new run, to train in stages.", button=False)
        elif universe.source.kind.has_meters:
            self._promise.say(
                "A curriculum starts gently and gets harder as the agent learns. It is set in training.yaml."
            )
        else:
            self._promise.say("A curriculum trains in lessons, each with changes of its own to the pack.")

    def _show(self, plan: Outline) -> None:
        while len(self.stages) > len(plan.names):
            self.stages.pop().deleteLater()
        while len(self.stages) < len(plan.names):
            self._add_stage()
        for number, (button, name) in enumerate(zip(self.stages, plan.names, strict=True), start=1):
            is_present = number == plan.stage
            look = ("check-circle", "good") if number < plan.stage else ("circle-outline", "muted")
            button.relabel(shorter(name, _LONGEST_NAME), *(("circle-slice-5", "accent") if is_present else look))
            set_look(button, "present", is_present)
            can_force = self.studio.can_steer and not is_present
            button.setCursor(Qt.CursorShape.PointingHandCursor if can_force else Qt.CursorShape.ArrowCursor)
            hint = "\nClick to force this stage" if can_force else ""
            button.setToolTip(plain_tip(plan.summaries[number - 1] + hint))
        present = self.stages[plan.stage - 1]
        if self._rows.indexOf(self.conditions) != self._rows.indexOf(present) + 1:
            self._rows.removeWidget(self.conditions)
            self._rows.insertWidget(self._rows.indexOf(present) + 1, self.conditions)
        self.conditions.show_plan(plan, self.studio.theme)

    def _add_stage(self) -> None:
        self.stages.append(button := Button("", tone="stage"))
        button.restyle(self.studio.theme)
        button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        button.clicked.connect(partial(self._force, len(self.stages)))
        self._rows.insertWidget(self._rows.count() - 1, button)

    def _force(self, number: int) -> None:
        self.commands.obey(partial(self.studio.force_stage, number))


class Conditions(QFrame):
    """The current stage's conditions for advancing and retreating, and what is holding the run back."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("inset")
        self.advance, self.retreat = (
            _Readings(("timer-sand", "warning"), ("check", "good")),
            _Readings(("undo-variant", "muted"), ("undo-variant", "danger")),
        )
        self.verdict, self._caption = _wrapped("verdict"), Label("Goes back if", "small")
        self.basis = _wrapped("small")
        self.setLayout(
            column(self.basis, self.advance, self.verdict, self._caption, self.retreat, margins=(8, 8, 6, 8))
        )

    def show_plan(self, plan: Outline, theme: Theme) -> None:
        self.advance.show_readings(plan.advance, theme)
        self.retreat.show_readings(plan.retreat, theme)
        self.basis.setText(plan.basis)
        self.basis.setVisible(bool(plan.basis))
        self.verdict.setText(plan.verdict)
        self.verdict.setVisible(bool(plan.verdict))
        self._caption.setVisible(bool(plan.retreat))
        self.setVisible(bool(plan.advance or plan.retreat or plan.verdict))


class _Readings(QWidget):
    def __init__(self, unmet: tuple[str, str], met: tuple[str, str]) -> None:
        """`unmet` and `met` are each an icon's name and the name of a theme colour."""
        super().__init__()
        self.labels: list[Label] = []
        self._looks = unmet, met
        self._form = QFormLayout(self, horizontalSpacing=6, verticalSpacing=5)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._marks: list[QLabel] = []

    def show_readings(self, readings: Sequence["Reading"], theme: Theme) -> None:
        while len(self.labels) > len(readings):
            self._form.removeRow(len(self.labels) - 1)
            del self.labels[-1], self._marks[-1]
        while len(self.labels) < len(readings):
            self._marks.append(QLabel())
            self.labels.append(_wrapped("small"))
            self._form.addRow(self._marks[-1], self.labels[-1])
        for mark, label, reading in zip(self._marks, self.labels, readings, strict=True):
            name, color = self._looks[bool(reading.met)]
            mark.setPixmap(icon(name, getattr(theme, color)).pixmap(15))
            label.setText(str(reading))
            set_look(label, "alert", color)
        self.setVisible(bool(readings))


def _wrapped(tone: str) -> Label:
    label = Label(tone=tone)
    label.setWordWrap(True)
    return label
