"""The "What if" view: sliders that change the inspected moment's meters or inputs, under the resulting action bars."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from worldloom.analysis.episodes import Moment
from worldloom_studio.commands import Commands
from worldloom_studio.controls import ElidedLabel, Label, column, set_look
from worldloom_studio.editors.forms.slider import NumberSlider
from worldloom_studio.editors.parts import scrolling
from worldloom_studio.models.inspect.dials import Dial, dials
from worldloom_studio.models.inspect.inspection import Subject
from worldloom_studio.panels.inspect.decision import ChoiceView
from worldloom_studio.style import restyle_all

_WIDEST_NAME = 86


class WhatIfView(ChoiceView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands, can_pick=False)
        self.sliders: list[NumberSlider] = []
        self._dials: list[Dial] = []
        self._names: list[ElidedLabel] = []
        self._scroller = scrolling(QWidget())
        self._scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroller.verticalScrollBar().valueChanged.connect(self._show_values)
        self._layout = column(self.headline, self.options, 4, self._scroller, gap=2)
        self._layout.setStretchFactor(self.options, 2)
        self._layout.setStretchFactor(self._scroller, 3)
        self.setLayout(self._layout)

    def show_subject(self, subject: Subject) -> None:
        self.options.hold(len(subject.episode.universe.action_names))
        self._dials, self.sliders, self._names = dials(subject.episode), [], []
        content = QWidget()
        grid = QGridLayout(content)
        grid.setContentsMargins(4, 0, 0, 0)
        grid.setVerticalSpacing(0)
        grid.setColumnStretch(1, 1)
        for number, dial in enumerate(self._dials):
            name, slider = ElidedLabel("muted"), NumberSlider(dial.name)
            name.setText(dial.name)
            name.setMaximumWidth(_WIDEST_NAME)
            slider.set_span(dial.span)
            slider.set_color(dial.color)
            slider.show_value(None)
            slider.changed.connect(partial(self._turn, dial))
            grid.addWidget(name, number, 0)
            grid.addWidget(slider, number, 1)
            self._names.append(name)
            self.sliders.append(slider)
        hint = Label(_hint(subject, has_dials=bool(self._dials)), "small")
        hint.setWordWrap(True)
        grid.addWidget(hint, len(self._dials), 0, 1, 2, Qt.AlignmentFlag.AlignTop)
        grid.setRowStretch(len(self._dials), 1)
        self._scroller.setWidget(content)
        restyle_all(content, self.studio.theme)

    def show_moment(self, moment: Moment) -> None:
        self.show_choice()

    def refresh(self) -> None:
        super().refresh()
        self._show_values()

    def _show_values(self) -> None:
        """Update the values of the visible sliders only, as there may be hundreds."""
        if not self.inspection.subject:
            return
        top, height = self._scroller.verticalScrollBar().value(), self._scroller.height()
        moment, actual = self.inspection.moment, self.inspection.actual
        for dial, name, slider in zip(self._dials, self._names, self.sliders, strict=True):
            if top - slider.height() <= slider.y() <= top + height or slider.track.hasFocus():
                if (value := dial.read(moment)) != slider.value:
                    slider.show_value(value)
                set_look(name, "tone", "muted" if value == dial.read(actual) else "warning")

    def _turn(self, dial: Dial, value: float, _gesture: object) -> None:
        self.suppose(lambda moment: dial.turned(moment, value))


def _hint(subject: Subject, *, has_dials: bool) -> str:
    if subject.episode.moments[0].scene.position:
        return "You can also drag the agent on the map."
    return "" if has_dials else "This agent sees only pictures, so there is no number to change."
