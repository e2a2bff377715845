"""A form for a section of the pack, made from its schema."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFormLayout, QWidget

from worldloom.universe.findings import Path
from worldloom.universe.schema.base import Section
from worldloom_studio.commands import Commands
from worldloom_studio.editors.parts import ValueField


class Form(QWidget):
    def __init__(self, commands: Commands, path: Path, only: Sequence[str] = ()) -> None:
        super().__init__()
        self._commands, self.path, self._only = commands, path, only
        self._fields: dict[str, ValueField] = {}
        self._layout = QFormLayout(self)

    def show_path(self, path: Path) -> None:
        self.path = path

    def refresh(self) -> None:
        section: Any = self._commands.studio.document.draft.pack
        for key in self.path:
            section = getattr(section, str(key), None) if not isinstance(section, list) else section[int(key)]
        if isinstance(section, Section):
            for key in self._only or type(section).model_fields:
                if key not in self._fields:
                    self._fields[key] = ValueField(key)
                    self._fields[key].entered.connect(partial(self._put, key))
                    self._layout.addRow(key, self._fields[key])
                self._fields[key].show_value(str(getattr(section, key)))

    def _put(self, key: str, text: str) -> None:
        self._commands.obey(lambda: self._commands.studio.document.put((*self.path, key), text))
