"""The Environment tab: which Gymnasium environment a pack stands for, and how it is made."""

from typing import Any

from worldloom_studio.commands import Commands
from worldloom_studio.controls import column
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.forms import Form
from worldloom_studio.editors.parts import holder, remark, scrolling
from worldloom_studio.models.wording import counted, some_of

_MOST_NAMES = 12


class EnvironmentEditor(Editor):
    title = "Environment"
    stems = ("gym",)

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.form, self.facts = Form(commands, ("gym",)), remark(tone="muted")
        self.setLayout(column(scrolling(holder(column(self.facts, self.form, None, margins=(4, 8, 8, 0), gap=14)))))

    def show_pack(self, pack: Any) -> None:
        self.form.refresh()
        if (universe := self.studio.checker.universe) is None:
            self.facts.setText("What the agent sees and does appears once Gymnasium can make this environment.")
            return
        inputs, actions = universe.observation.names, universe.action_names
        noun = "action" if universe.action_bounds is None else "continuous action"
        lines = (
            f"{counted(len(inputs), 'input')}: {some_of(inputs, _MOST_NAMES, ', ')}",
            f"{counted(len(actions), noun)}: {some_of(actions, _MOST_NAMES, ', ')}",
            f"An episode lasts {counted(universe.lifespan, 'step')} at most.",
        )
        self.facts.setText("\n".join(lines))
