"""The Decision view: the action chosen at the inspected moment, and its attribution to the inputs."""

from functools import partial

from PySide6.QtWidgets import QSizePolicy, QWidget

from worldloom.analysis.attribution import Attribution, explain
from worldloom.analysis.episodes import Moment
from worldloom_studio.commands import Commands
from worldloom_studio.controls import CommandButton, ElidedLabel, column, row, set_look
from worldloom_studio.models.inspect.choice import action_rows, outcome_words, reason_rows, value_words
from worldloom_studio.models.inspect.inspection import Subject
from worldloom_studio.models.inspect.pursuit import Pursuit
from worldloom_studio.models.wording import dotted, signed
from worldloom_studio.panels.inspect.bars import Bars
from worldloom_studio.panels.inspect.supposing import SupposingView


class ChoiceView(SupposingView):
    """A base for views that show the state's value and a bar for each action. The subclass lays them out."""

    def __init__(self, commands: Commands, *, can_pick: bool) -> None:
        super().__init__(commands)
        self.options, self.value, self.headline = Bars("Actions", can_pick=can_pick), steady_label("small"), QWidget()
        self.headline.setLayout(row(self.value, self.end_button, margins=(4, 0, 0, 0)))
        self.headline.setFixedHeight(22)

    def show_choice(self, selected: int | None = None) -> None:
        assert self.inspection.subject
        value = value_words(self.inspection.moment, self.inspection.subject.episode.policy)
        self.value.setText(dotted(value, outcome_words(self.inspection)))
        self.options.show_rows(action_rows(self.inspection), selected)


class DecisionView(ChoiceView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands, can_pick=True)
        self._picked: int | None = None
        self._pursuit = Pursuit[Attribution](self.inspection)
        self._shown: Attribution | None = None
        self.why, self.reasons = steady_label("heading"), Bars("Inputs that drove the choice", is_signed=True)
        self.options.picked.connect(self._pick)
        take_over = CommandButton(commands.take_over)
        take_over.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._layout = column(self.headline, self.options, gap=2)
        self._layout.addLayout(row(self.why, margins=(4, 6, 0, 0)))
        self._layout.addWidget(self.reasons, 7)
        self._layout.addSpacing(4)
        self._layout.addWidget(take_over)
        self.setLayout(self._layout)

    def show_subject(self, subject: Subject) -> None:
        actions, self._picked = len(subject.episode.universe.action_names), None
        self.options.hold(actions)
        self._layout.setStretchFactor(self.options, min(actions + 2, 12))

    def show_moment(self, moment: Moment) -> None:
        self.show_choice(self._action)

    def refresh(self) -> None:
        super().refresh()
        subject, moment, action = self.inspection.subject, self.inspection.moment, self._action
        assert subject
        found = self._pursuit.latest(
            subject, (moment, action), partial(explain, moment, subject.episode.policy, action)
        )
        if found is not self._shown or not self.why.text():
            self._shown = found
            self.reasons.show_rows(reason_rows(found, moment) if found else [])
            heading = f"WHY {moment.universe.action_labels[found.action].upper()}" if found else "WHY"
            doubt = "" if not found or found.is_complete else f"sum off by {signed(found.gap)}"
            self.why.setText(dotted(doubt, heading))
            set_look(self.why, "tone", "warning" if doubt else "heading")

    @property
    def _action(self) -> int:
        choice = self.inspection.moment.thought.choice
        return self._picked if self._picked is not None else 0 if choice.ndim else int(choice)

    def _pick(self, action: int) -> None:
        """Select the action to explain. Selecting the policy's own action goes back to following the policy."""
        choice = self.inspection.moment.thought.choice
        self._picked = None if not choice.ndim and action == choice else action
        self.show_choice(self._action)
        self.refresh()


def steady_label(tone: str) -> ElidedLabel:
    """Return an elided label that fills the available width, whatever its text."""
    label = ElidedLabel(tone, steady_width=1)
    label.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return label
