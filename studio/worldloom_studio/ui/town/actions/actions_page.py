"""The page that enables and labels a town's actions, and adds or deletes its custom ones."""

from typing import get_args

from PySide6.QtWidgets import QWidget

from worldloom.kinds.town.compiler.symbols import SymbolTable
from worldloom.kinds.town.editing import refactor
from worldloom.kinds.town.schema.actions import Labels
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe.schema.environment import Environment
from worldloom.universe.schema.introspection import key_help, union_members
from worldloom_studio.models.formatting import join_dotted
from worldloom_studio.models.town import actions
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.forms import SectionHeading
from worldloom_studio.ui.widgets.controls import Button, Label, Picker, hbox, plain_tooltip, vbox
from worldloom_studio.ui.widgets.editor_widgets import ValueField, container, wrapped_label
from worldloom_studio.ui.widgets.entry_list import EntryList, ListEntry

_INTERACTIONS = {"all": "all in reach", "nearest": "the nearest", "per_affordance": "one action each"}
_PRESETS = {name: name for name in get_args(union_members(Labels.model_fields["preset"].annotation)[0])}


class ActionsPage(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._index = editor, 0
        self._actions: list[actions.ActionRow] = []
        self._interaction, self._preset = Picker("What INTERACT uses"), Picker("Set of labels")
        self._interaction.setToolTip(plain_tooltip(key_help(Environment, "interaction")))
        self._interaction.picked.connect(
            lambda interaction: editor.try_edit(lambda: actions.set_interaction(editor.document, interaction))
        )
        self._preset.picked.connect(self._choose_preset)

        self.shared_file_note = wrapped_label()

        self._heading, self.list = SectionHeading("Actions", "Add an action"), EntryList("Actions")
        self._heading.add_requested.connect(lambda: editor.try_edit(lambda: actions.add_action(editor.document)))
        self.list.entry_selected.connect(self._select_action)
        self.list.toggle_requested.connect(self._set_action_enabled)
        self.list.remove_requested.connect(self._delete_action)
        self._caption, self.label_field, self._hint = Label(tone="muted"), ValueField("Label"), wrapped_label()
        self.label_field.setFixedWidth(170)
        self.label_field.committed.connect(lambda text: editor.try_edit(lambda: self._relabel(text)))
        self._delete_button = Button("Delete the action", "trash-can-outline", "quiet", icon_only=True)
        self._delete_button.clicked.connect(self.list.remove_current)

        top = hbox(Label("INTERACT uses", "muted"), self._interaction, 10, Label("Labels", "muted"), self._preset, None)
        bottom = hbox(self._caption, self.label_field, self._delete_button, spacing=8)
        bottom.addWidget(self._hint, 1)
        self.setLayout(
            vbox(
                container(top), self.shared_file_note, self._heading, self.list, container(bottom), margins=(0, 4, 0, 0)
            )
        )

    def show_pack(self, pack: TownPack, symbols: SymbolTable) -> None:
        document, (_, labels) = self._editor.document, actions.labels_of(pack)
        self._interaction.set_choices(_INTERACTIONS, pack.environment.interaction)
        presets = _PRESETS | ({"": "custom"} if labels.custom else {})
        self._preset.set_choices(presets, "" if labels.custom else labels.preset or "gaming")
        self._preset.setEnabled(symbols.geometry.axes <= 3)
        self.shared_file_note.setVisible(bool(file := actions.shared_file(document.source)))
        self.shared_file_note.setText(
            f"{file} lies one folder up. Changing its actions changes them for every pack beside this."
        )

        self._actions = listed = actions.action_rows(pack, symbols)
        selected = (
            index for index, action in enumerate(listed) if action.path and action.path == document.selection[:3]
        )
        self._index = next(selected, min(self._index, len(listed) - 1))
        entries = [
            ListEntry(
                action.label,
                join_dotted(action.name if action.label != action.name else "", action.summary),
                action.enabled,
            )
            for action in listed
        ]
        self.list.set_entries(entries, self._index)
        self._heading.set_title(f"Actions: {sum(action.enabled for action in listed)} of {len(listed)} enabled")
        action = listed[self._index]
        self._caption.setText("Name" if action.path else "Label")
        self.label_field.setAccessibleName(self._caption.text())
        self.label_field.set_value(action.label)
        self.label_field.setEnabled(bool(action.path) or action.slot is not None)
        self._delete_button.setVisible(bool(action.path))
        built_in_hint = (
            "What it is called on screen." if self.label_field.isEnabled() else "This action always goes by its name."
        )
        self._hint.setText("Its costs and effects are in the Inspector." if action.path else built_in_hint)

    def _select_action(self, index: int) -> None:
        self._index = index
        self._editor.try_edit(lambda: self._editor.document.select(self._actions[index].path))

    def _choose_preset(self, preset: str) -> None:
        if preset:
            self._editor.try_edit(lambda: actions.set_label_preset(self._editor.document, preset))

    def _set_action_enabled(self, index: int, enabled: bool) -> None:
        self._editor.try_edit(lambda: actions.set_enabled(self._editor.document, self._actions[index].name, enabled))

    def _delete_action(self, index: int) -> None:
        if path := self._actions[index].path:
            self._editor.edit_commands.delete_entry(path)

    def _relabel(self, text: str) -> None:
        action, document = self._actions[self._index], self._editor.document
        if action.slot is None:
            document.apply_edit(
                f"rename {action.name}", lambda s: refactor.rename(s, "action", action.name, text), action.path
            )
        else:
            actions.set_label(document, action.slot, text)
