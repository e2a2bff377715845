"""The stages of training, how the present one is going, and what keeps it from ending."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QScrollArea, QSizePolicy, QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, CommandButton, Label, column, icon, plain_tip, row, set_look
from worldloom_studio.models.stages import Outline, outline
from worldloom_studio.models.wording import shorter
from worldloom_studio.panels.panel import Panel, Promise
from worldloom_studio.theme import DARK, Theme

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
        self._scroller = QScrollArea(widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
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
        elif universe.kind == "town":
            self._promise.say(
                "A curriculum starts gently and gets harder as the agent learns. It is set in training.yaml."
            )
        else:
            self._promise.say("To train in lessons, list them under curriculum.stages in training.yaml.", button=False)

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
        self._rows.removeWidget(self.conditions)
        self._rows.insertWidget(self._rows.indexOf(self.stages[plan.stage - 1]) + 1, self.conditions)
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
    """What must hold to advance, what would send the run back, and what stands in the way."""

    def __init__(self) -> None:
        super().__init__(objectName="inset")
        self.readings: list[_ReadingRow] = []
        self.verdict = _wrapped("small")
        self._layout = column(self.verdict, margins=(8, 8, 6, 8), gap=6)
        self.setLayout(self._layout)

    def show_plan(self, plan: Outline, theme: Theme) -> None:
        readings = [*((reading, False) for reading in plan.advance), *((reading, True) for reading in plan.retreat)]
        while len(self.readings) > len(readings):
            self.readings.pop().deleteLater()
        while len(self.readings) < len(readings):
            self.readings.append(_ReadingRow())
            self._layout.insertWidget(self._layout.indexOf(self.verdict), self.readings[-1])
        for line, (reading, retreats) in zip(self.readings, readings, strict=True):
            line.show_reading(reading, theme, retreats=retreats)
        self.verdict.setText(plan.verdict)
        self.verdict.setVisible(bool(plan.verdict))
        self.setVisible(bool(readings or plan.verdict))


class _ReadingRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._mark, self.label = QLabel(), _wrapped("small")
        self._look: tuple[str, str, Theme] = ("", "", DARK)
        self.setLayout(layout := row(self._mark, self.label))
        layout.setStretch(1, 1)

    def show_reading(self, reading: "Reading", theme: Theme, *, retreats: bool) -> None:
        if retreats:
            name, color = "undo-variant", "danger" if reading.met else "muted"
        else:
            name, color = ("check", "good") if reading.met else ("timer-sand", "warning")
        self.label.setText(str(reading))
        if (name, color, theme) != self._look:
            self._look = name, color, theme
            self._mark.setPixmap(icon(name, getattr(theme, color)).pixmap(15))
            set_look(self.label, "alert", "" if color in ("good", "muted") else color)
            self.setToolTip("Goes back a stage if all of these hold" if retreats else "Must hold to advance")


def _wrapped(tone: str) -> Label:
    label = Label(tone=tone)
    label.setWordWrap(True)
    return label
