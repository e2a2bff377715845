"""The Curriculum tab: the type of curriculum, its stages in order, and the lifespan."""

from typing import Any

from worldloom.universe.kinds import Kind
from worldloom.universe.relevance.settings import relevant_value_keys
from worldloom_studio.models.design.curriculum import stages
from worldloom_studio.models.design.curriculum.stages import CURRICULUM, STAGES
from worldloom_studio.models.kind_hooks import kind_hook
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.curriculum.stage_form import StageForm
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.forms import SectionHeading
from worldloom_studio.ui.forms.filtered_form import FilteredForm
from worldloom_studio.ui.widgets.controls import Button, Label, Picker, hbox, vbox
from worldloom_studio.ui.widgets.editor_widgets import container, scrollable, wrapped_label
from worldloom_studio.ui.widgets.entry_list import EntryList, ListEntry, list_buttons
from worldloom_studio.ui.workspace.edit_commands import EditCommands

_CURRICULUM_TYPES = {"static": "Static", "adversarial": "Adversarial", "staged": "Staged"}


class CurriculumEditor(Editor):
    title = "Curriculum"
    file_stems = ("training",)

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands)
        self._index = 0
        self.type_picker, self._description = Picker("Type of curriculum"), wrapped_label()
        self.type_picker.picked.connect(
            lambda curriculum_type: self.try_edit(lambda: stages.set_curriculum_kind(self.document, curriculum_type))
        )

        self.list = EntryList("Stages", two_lines=True)
        self.list.entry_selected.connect(self._select_stage)
        self.list.move_requested.connect(self._move_stage)
        self.list.remove_requested.connect(self._remove_stage)
        self._heading = SectionHeading("Stages", "Add a stage")
        self._heading.add_requested.connect(lambda: self.try_edit(lambda: stages.add_stage(self.document)))
        self._buttons = container(hbox(*list_buttons(self.list, "stage"), None, spacing=0))

        self.stage_form = StageForm(self)
        self.general_form, self._general_heading = FilteredForm(workspace, edit_commands), SectionHeading("Throughout")
        self.lifespan_form = FilteredForm(workspace, edit_commands)
        self._customise_button = Button("Make the stages my own", "pencil-outline")
        self._customise_button.clicked.connect(lambda: self.try_edit(lambda: stages.convert_to_stages(self.document)))
        details = vbox(
            self.stage_form, self._general_heading, self.lifespan_form, self.general_form, None, margins=(0, 0, 6, 0)
        )

        top, body = hbox(Label("Type", "muted"), self.type_picker, 4, spacing=8), hbox(spacing=14)
        top.addWidget(self._description, 1)
        body.addLayout(vbox(self._heading, self.list, self._buttons, self._customise_button, spacing=2), 4)
        body.addWidget(scrollable(container(details)), 5)
        layout = vbox(container(top), margins=(4, 4, 0, 0))
        layout.addLayout(body, 1)
        self.setLayout(layout)

    def show_pack(self, pack: Any) -> None:
        curriculum, pack_kind = pack.training.curriculum, self.document.source.kind
        curriculum_type, universe = curriculum.kind, self.workspace.checker.universe
        self.type_picker.set_choices(
            {
                key: label
                for key, label in _CURRICULUM_TYPES.items()
                if pack_kind.has_meters or key != "adversarial" or key == curriculum_type
            },
            curriculum_type,
        )

        listed, selection = stages.stages_of(curriculum, universe), self.document.selection
        if selection[:3] == STAGES and len(selection) > 3 and isinstance(selection[3], int):
            self._index = selection[3]
        self._index = min(self._index, len(listed) - 1) if listed else 0
        entries = [
            ListEntry(
                f"{number}. {stage.name or f'Stage {number}'}",
                stages.stage_summary(stage, is_last=number == len(listed), has_difficulty=pack_kind.has_meters),
            )
            for number, stage in enumerate(listed, 1)
        ]
        self.list.movable = is_staged = curriculum_type == "staged"
        self.list.set_entries(entries, self._index if is_staged else None)
        self._description.setText(_describe_type(curriculum_type, pack_kind))
        self._buttons.setVisible(is_staged)
        self.stage_form.setVisible(is_staged)
        self._customise_button.setVisible(curriculum_type == "adversarial")
        stem, keys = next(iter(pack_kind.episode_keys.items()), ("training", ()))
        self.lifespan_form.set_keys(
            (stem,), keys, kind_hook(pack_kind, "effective_pack", lambda pack, _: pack)(pack, universe)
        )
        self.general_form.set_keys(
            CURRICULUM, relevant_value_keys(pack, curriculum, exclude=("type",)), stages.effective_pack(pack, universe)
        )
        self._general_heading.setVisible(not (self.lifespan_form.isHidden() and self.general_form.isHidden()))
        if is_staged:
            self.stage_form.set_stage(listed, self._index)

    def _select_stage(self, index: int) -> None:
        self.try_edit(lambda: self.document.select((*STAGES, index) if self.list.movable else CURRICULUM))

    def _move_stage(self, index: int, to: int) -> None:
        self.try_edit(lambda: stages.move_stage(self.document, index, to))

    def _remove_stage(self, index: int) -> None:
        if self.list.movable:
            self.try_edit(lambda: stages.remove_stage(self.document, index))


def _describe_type(curriculum_type: str, pack_kind: Kind) -> str:
    changed = pack_kind.stages_change
    return {
        "static": f"The world stays the same. Add a stage to change {changed} as the agent improves.",
        "adversarial": "Five ready stages, from gentle needs to full ones. Training climbs as the agent survives.",
        "staged": f"Training goes through your stages in order. Each can change {changed}.",
    }[curriculum_type]
