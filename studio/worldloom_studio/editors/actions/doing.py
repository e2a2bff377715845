"""The page that enables and labels a town's actions, and adds or deletes its custom ones."""

from typing import get_args

from PySide6.QtWidgets import QWidget

from worldloom.universe.editing import names
from worldloom.universe.schema.actions import Labels
from worldloom.universe.schema.environment import Environment
from worldloom.universe.schema.pack import Pack
from worldloom.universe.schema.structure import alternatives, describe
from worldloom.universe.town.symbols import Symbols
from worldloom_studio.controls import Button, Label, Picker, column, plain_tip, row
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.entry_list import Entry, EntryList
from worldloom_studio.editors.forms import SectionHeading
from worldloom_studio.editors.parts import ValueField, holder, remark
from worldloom_studio.models.learning import actions
from worldloom_studio.models.wording import dotted

_INTERACTIONS = {"all": "all in reach", "nearest": "the nearest", "per_affordance": "one action each"}
_PRESETS = {name: name for name in get_args(alternatives(Labels.model_fields["preset"].annotation)[0])}


class ActionsPage(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._index = editor, 0
        self._actions: list[actions.Listed] = []
        self._interaction, self._preset = Picker("What INTERACT uses"), Picker("Set of labels")
        self._interaction.setToolTip(plain_tip(describe(Environment, "interaction")))
        self._interaction.picked.connect(
            lambda way: editor.attempt(lambda: actions.choose_interaction(editor.document, way))
        )
        self._preset.picked.connect(self._choose_preset)

        self.shared = remark()

        self._heading, self.list = SectionHeading("Actions", "Add an action"), EntryList("Actions")
        self._heading.added.connect(lambda: editor.attempt(lambda: actions.add_action(editor.document)))
        self.list.chosen.connect(self._choose)
        self.list.toggled.connect(self._enable)
        self.list.removed.connect(self._delete)
        self._caption, self.label, self._hint = Label(tone="muted"), ValueField("Label"), remark()
        self.label.setFixedWidth(170)
        self.label.entered.connect(lambda text: editor.attempt(lambda: self._relabel(text)))
        self._remove = Button("Delete the action", "trash-can-outline", "quiet", icon_only=True)
        self._remove.clicked.connect(self.list.remove_current)

        top = row(Label("INTERACT uses", "muted"), self._interaction, 10, Label("Labels", "muted"), self._preset, None)
        bottom = row(self._caption, self.label, self._remove, gap=8)
        bottom.addWidget(self._hint, 1)
        self.setLayout(column(holder(top), self.shared, self._heading, self.list, holder(bottom), margins=(0, 4, 0, 0)))

    def show_pack(self, pack: Pack, symbols: Symbols) -> None:
        document, (_, labels) = self._editor.document, actions.labels_of(pack)
        self._interaction.offer(_INTERACTIONS, pack.environment.interaction)
        presets = _PRESETS | ({"": "custom"} if labels.custom else {})
        self._preset.offer(presets, "" if labels.custom else labels.preset or "gaming")
        self._preset.setEnabled(symbols.geometry.axes <= 3)
        self.shared.setVisible(bool(file := actions.shared_file(document.source)))
        self.shared.setText(f"{file} lies one folder up. Changing its actions changes them for every pack beside this.")

        self._actions = listed = actions.listed_actions(pack, symbols)
        selected = (
            index for index, action in enumerate(listed) if action.path and action.path == document.selection[:3]
        )
        self._index = next(selected, min(self._index, len(listed) - 1))
        entries = [
            Entry(
                action.label, dotted(action.name if action.label != action.name else "", action.summary), action.enabled
            )
            for action in listed
        ]
        self.list.show_entries(entries, self._index)
        self._heading.set_title(f"Actions: {sum(action.enabled for action in listed)} of {len(listed)} enabled")
        action = listed[self._index]
        self._caption.setText("Name" if action.path else "Label")
        self.label.setAccessibleName(self._caption.text())
        self.label.show_value(action.label)
        self.label.setEnabled(bool(action.path) or action.slot is not None)
        self._remove.setVisible(bool(action.path))
        built_in = "What it is called on screen." if self.label.isEnabled() else "This action always goes by its name."
        self._hint.setText("Its costs and effects are in the Inspector." if action.path else built_in)

    def _choose(self, index: int) -> None:
        self._index = index
        self._editor.attempt(lambda: self._editor.document.select(self._actions[index].path))

    def _choose_preset(self, preset: str) -> None:
        if preset:
            self._editor.attempt(lambda: actions.choose_preset(self._editor.document, preset))

    def _enable(self, index: int, enabled: bool) -> None:
        self._editor.attempt(lambda: actions.enable(self._editor.document, self._actions[index].name, enabled))

    def _delete(self, index: int) -> None:
        if path := self._actions[index].path:
            self._editor.commands.delete_entry(path)

    def _relabel(self, text: str) -> None:
        action, document = self._actions[self._index], self._editor.document
        if action.slot is None:
            document.change(
                f"rename {action.name}", lambda s: names.rename(s, "action", action.name, text), action.path
            )
        else:
            actions.relabel(document, action.slot, text)
