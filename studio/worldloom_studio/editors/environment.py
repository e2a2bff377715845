"""The Environment tab of a Gymnasium pack: the environment's id, its arguments, and its spaces."""

from typing import Any

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, ElidedLabel, column, row
from worldloom_studio.editors.actions.vector import VectorView
from worldloom_studio.editors.chooser import Chooser
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.entry_list import Entry
from worldloom_studio.editors.forms import SectionHeading
from worldloom_studio.editors.keyed_form import KeyedForm
from worldloom_studio.editors.parts import holder, remark, scrolling
from worldloom_studio.models.learning import environment
from worldloom_studio.models.learning.environment import ARGUMENTS, GYM
from worldloom_studio.models.learning.overrides import as_text
from worldloom_studio.models.wording import counted

_MOST_ACTIONS = 24


class EnvironmentEditor(Editor):
    title = "Environment"
    stems = ("gym",)

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._name, self._other = ElidedLabel("name"), Button("Choose another", "swap-horizontal")
        self._other.clicked.connect(self._offer_environments)
        self.environments = Chooser(self, "Find an environment")
        self.environments.picked.connect(lambda name: self.attempt(lambda: environment.choose(self.document, name)))
        self.form, self._offer = KeyedForm(commands), Button("Set one of its arguments", "plus")
        self._offer.clicked.connect(self._offer_arguments)
        self.arguments = Chooser(self, "Find an argument")
        self.arguments.picked.connect(lambda name: self.attempt(lambda: self._set_argument(name)))
        self._heading, self.doings, self.vector = SectionHeading(""), remark(tone=""), VectorView()

        body = row(gap=16)
        body.addWidget(scrolling(holder(column(self.form, self._offer, None, margins=(0, 8, 6, 0), gap=8))), 1)
        body.addLayout(column(self._heading, self.doings, self.vector, gap=4), 1)
        layout = column(holder(row(self._name, 6, self._other, None)), margins=(4, 4, 0, 0))
        layout.addLayout(body, 1)
        self.setLayout(layout)

    def show_pack(self, pack: Any) -> None:
        universe = environment.compiled(self.studio.checker.universe, pack)
        self._name.setText(pack.gym.id)
        self.form.show_keys(GYM, environment.keys_that_count(pack, universe), environment.in_force(pack, universe))
        self._offer.setVisible(bool(self._unset_arguments()))
        self.vector.show_layout(universe.observation if universe else None, "")
        if universe:
            noun = "action" if universe.action_bounds is None else "continuous action"
            self._heading.set_title(counted(len(universe.action_names), noun))
            self.doings.setText(environment.actions_in_words(universe, _MOST_ACTIONS))
        else:
            self._heading.set_title("Actions")
            self.doings.setText("They appear once Gymnasium can make this environment.")

    def _unset_arguments(self) -> dict[str, Any]:
        pack = self.document.draft.pack
        usual = environment.usual_arguments(environment.compiled(self.studio.checker.universe, pack))
        return {name: value for name, value in usual.items() if name not in pack.gym.arguments}

    def _offer_environments(self) -> None:
        limits = environment.time_limits()
        entries = [Entry(name, counted(steps, "step") if steps else "") for name, steps in limits.items()]
        self.environments.offer(entries, self._other)

    def _offer_arguments(self) -> None:
        entries = [Entry(name, as_text(value)) for name, value in self._unset_arguments().items()]
        self.arguments.offer(entries, self._offer)

    def _set_argument(self, name: str) -> None:
        self.document.put((*ARGUMENTS, name), self._unset_arguments()[name])
        self.document.select((*ARGUMENTS, name))
        self.refresh()
        if line := self.form.line_at((*ARGUMENTS, name)):
            line.take_focus()
