"""The lifespan, the type of curriculum, and its stages in order."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QVBoxLayout

from worldloom.universe.kinds import TOWN
from worldloom.universe.schema.curriculum import Curriculum, Stage
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, Label, Picker, column, row
from worldloom_studio.editors.curriculum.stage import StageView
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.entry_list import Entry, EntryList, list_buttons
from worldloom_studio.editors.forms import Form, SectionHeading
from worldloom_studio.editors.parts import ValueField, holder, remark, scrolling
from worldloom_studio.models.learning import stages
from worldloom_studio.models.learning.stages import CURRICULUM, STAGES

_KINDS = {"static": "Static", "adversarial": "Adversarial", "staged": "Staged"}
_PATIENCE = "min_steps_at_stage"


class CurriculumEditor(Editor):
    title = "Curriculum"
    stems = ("training",)

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._index = 0
        self.lifespan, self.kind = ValueField("Lifespan"), Picker("Type of curriculum")
        self.lifespan.setFixedWidth(90)
        self.lifespan.setToolTip("An agent that lives this many steps retires.")
        self.lifespan.entered.connect(lambda text: self.attempt(lambda: stages.set_lifespan(self.document, text)))
        self.kind.picked.connect(lambda kind: self.attempt(lambda: stages.choose_kind(self.document, kind)))

        self.list = EntryList("Stages", two_lines=True)
        self.list.chosen.connect(self._choose)
        self.list.moved.connect(self._move)
        self.list.removed.connect(self._remove)
        self._heading = SectionHeading("Stages", "Add a stage")
        self._heading.added.connect(lambda: self.attempt(lambda: stages.add_stage(self.document)))
        self._buttons = holder(row(*list_buttons(self.list, "stage"), None, gap=0))

        self.stage = StageView(self)
        self._difficulty = Form(commands, CURRICULUM, only=("difficulty",))
        self._thresholds = Form(commands, CURRICULUM, only=stages.THRESHOLDS)
        self._patience = Form(commands, CURRICULUM, only=(_PATIENCE,))
        self._patience_heading = SectionHeading("At every stage")
        self._about, own = remark(tone="muted"), Button("Make the stages my own", "pencil-outline")
        own.clicked.connect(lambda: self.attempt(lambda: stages.own_stages(self.document)))
        self._ready_made = holder(column(self._about, own, 6, gap=10))
        details = column(
            *(self._ready_made, self._difficulty, self._thresholds, self.stage, self._patience_heading, self._patience),
            None,
            margins=(0, 4, 8, 0),
        )

        body = row(gap=14)
        body.addLayout(column(self._heading, self.list, self._buttons, gap=2), 2)
        body.addWidget(scrolling(holder(details)), 3)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 0, 0)
        top = (
            Label("Type", "muted"),
            self.kind,
            12,
            Label("Lifespan", "muted"),
            self.lifespan,
            Label("steps", "muted"),
        )
        layout.addLayout(row(*top, None, gap=8))
        layout.addLayout(body)

    def show_pack(self, pack: Any) -> None:
        curriculum, is_town = pack.training.curriculum, self.document.source.kind is TOWN
        kind, universe = curriculum.kind, self.studio.checker.universe
        lifespan = curriculum.max_steps_per_episode if is_town else pack.gym.lifespan
        self.lifespan.show_value(str(lifespan or ""), str(universe.lifespan) if universe else "")
        self.kind.offer(
            {key: label for key, label in _KINDS.items() if is_town or key != "adversarial" or key == kind}, kind
        )

        shown, selection = self._stages_of(curriculum), self.document.selection
        if selection[:3] == STAGES and len(selection) > 3:
            self._index = int(selection[3])
        self._index = min(self._index, len(shown) - 1) if shown else 0
        entries = [
            Entry(
                f"{number}   {stage.name or f'Stage {number}'}",
                stages.summary(stage, is_last=number == len(shown), has_difficulty=is_town),
            )
            for number, stage in enumerate(shown, 1)
        ]
        self.list.movable = is_own = kind == "staged"
        self.list.show_entries(entries, self._index if is_own else None)
        self._about.setText(_about(curriculum, is_town))
        for widget, is_shown in (
            (self._buttons, is_own),
            (self.stage, is_own),
            (self._ready_made, not is_own),
            (self._patience_heading, kind != "static"),
        ):
            widget.setVisible(is_shown)
        for form, is_shown in (
            (self._difficulty, kind == "static" and is_town),
            (self._thresholds, kind == "adversarial"),
            (self._patience, kind != "static"),
        ):
            form.setVisible(is_shown)
            form.refresh()
        if is_own:
            self.stage.show_stage(shown, self._index)

    def _stages_of(self, curriculum: Curriculum) -> Sequence[Stage]:
        universe = self.studio.checker.universe
        if curriculum.kind == "adversarial":
            return universe.stages if universe and universe.training.curriculum.kind == "adversarial" else ()
        return (
            curriculum.stages
            if curriculum.kind == "staged"
            else [Stage(name="Static", difficulty=curriculum.difficulty)]
        )

    def _choose(self, index: int) -> None:
        self.attempt(lambda: self.document.select((*STAGES, index) if self.list.movable else CURRICULUM))

    def _move(self, index: int, to: int) -> None:
        self.attempt(lambda: stages.move_stage(self.document, index, to))

    def _remove(self, index: int) -> None:
        if self.list.movable:
            self.attempt(lambda: stages.remove_stage(self.document, index))


def _about(curriculum: Curriculum, is_town: bool) -> str:
    if curriculum.kind == "adversarial":
        return "Five ready stages, from gentle needs to full ones and then no shaping. Training climbs as the agent survives."
    change = (
        "its difficulty and any other value" if is_town else "the environment's arguments or the learner's settings"
    )
    return f"The world stays the same throughout training. Stages can change {change} as the agent improves."
