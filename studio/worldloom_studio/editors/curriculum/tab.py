"""The Curriculum tab: the type of curriculum, its stages in order, and the lifespan."""

from typing import Any

from worldloom.universe.kinds import Kind
from worldloom.universe.relevance import plain_keys
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, Label, Picker, column, row
from worldloom_studio.editors.curriculum.stage import StageView
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.entry_list import Entry, EntryList, list_buttons
from worldloom_studio.editors.forms import SectionHeading
from worldloom_studio.editors.keyed_form import KeyedForm
from worldloom_studio.editors.parts import holder, remark, scrolling
from worldloom_studio.models.learning import environment, stages
from worldloom_studio.models.learning.stages import CURRICULUM, STAGES

_KINDS = {"static": "Static", "adversarial": "Adversarial", "staged": "Staged"}


class CurriculumEditor(Editor):
    title = "Curriculum"
    stems = ("training",)

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._index = 0
        self.kind, self._about = Picker("Type of curriculum"), remark()
        self.kind.picked.connect(lambda kind: self.attempt(lambda: stages.choose_kind(self.document, kind)))

        self.list = EntryList("Stages", two_lines=True)
        self.list.chosen.connect(self._choose)
        self.list.moved.connect(self._move)
        self.list.removed.connect(self._remove)
        self._heading = SectionHeading("Stages", "Add a stage")
        self._heading.added.connect(lambda: self.attempt(lambda: stages.add_stage(self.document)))
        self._buttons = holder(row(*list_buttons(self.list, "stage"), None, gap=0))

        self.stage = StageView(self)
        self.general, self._general_heading = KeyedForm(commands), SectionHeading("Throughout")
        self.lifespan = KeyedForm(commands)
        self._own = Button("Make the stages my own", "pencil-outline")
        self._own.clicked.connect(lambda: self.attempt(lambda: stages.own_stages(self.document)))
        details = column(self.stage, self._general_heading, self.lifespan, self.general, None, margins=(0, 0, 6, 0))

        top, body = row(Label("Type", "muted"), self.kind, 4, gap=8), row(gap=14)
        top.addWidget(self._about, 1)
        body.addLayout(column(self._heading, self.list, self._buttons, self._own, gap=2), 4)
        body.addWidget(scrolling(holder(details)), 5)
        layout = column(holder(top), margins=(4, 4, 0, 0))
        layout.addLayout(body, 1)
        self.setLayout(layout)

    def show_pack(self, pack: Any) -> None:
        curriculum, world = pack.training.curriculum, self.document.source.kind
        kind, universe = curriculum.kind, self.studio.checker.universe
        self.kind.offer(
            {key: label for key, label in _KINDS.items() if world.has_meters or key != "adversarial" or key == kind},
            kind,
        )

        shown, selection = stages.listed(curriculum, universe), self.document.selection
        if selection[:3] == STAGES and len(selection) > 3 and isinstance(selection[3], int):
            self._index = selection[3]
        self._index = min(self._index, len(shown) - 1) if shown else 0
        entries = [
            Entry(
                f"{number}. {stage.name or f'Stage {number}'}",
                stages.summary(stage, is_last=number == len(shown), has_difficulty=world.has_meters),
            )
            for number, stage in enumerate(shown, 1)
        ]
        self.list.movable = is_own = kind == "staged"
        self.list.show_entries(entries, self._index if is_own else None)
        self._about.setText(_about(kind, world))
        self._buttons.setVisible(is_own)
        self.stage.setVisible(is_own)
        self._own.setVisible(kind == "adversarial")
        stem, keys = next(iter(world.episode_keys.items()), ("training", ()))
        self.lifespan.show_keys((stem,), keys, environment.in_force(pack, environment.compiled(universe, pack)))
        self.general.show_keys(CURRICULUM, plain_keys(pack, curriculum, but=("type",)), stages.in_force(pack, universe))
        self._general_heading.setVisible(not (self.lifespan.isHidden() and self.general.isHidden()))
        if is_own:
            self.stage.show_stage(shown, self._index)

    def _choose(self, index: int) -> None:
        self.attempt(lambda: self.document.select((*STAGES, index) if self.list.movable else CURRICULUM))

    def _move(self, index: int, to: int) -> None:
        self.attempt(lambda: stages.move_stage(self.document, index, to))

    def _remove(self, index: int) -> None:
        if self.list.movable:
            self.attempt(lambda: stages.remove_stage(self.document, index))


def _about(kind: str, pack: Kind) -> str:
    changed = pack.stages_change
    return {
        "static": f"The world stays the same. Add a stage to change {changed} as the agent improves.",
        "adversarial": "Five ready stages, from gentle needs to full ones. Training climbs as the agent survives.",
        "staged": f"Training goes through your stages in order. Each can change {changed}.",
    }[kind]
