"""A schema form that shows only some keys of a section, with the defaults that are in effect."""

from collections.abc import Sequence
from typing import Any

from worldloom.universe.findings import Path
from worldloom_studio.commands import Commands
from worldloom_studio.editors.forms import Form
from worldloom_studio.models.learning.sheet import TunedSheet


class KeyedForm(Form):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands, ())
        self._basis: object = None

    def show_keys(self, path: Path, keys: Sequence[str], in_force: Any = None, title: str = "") -> None:
        """Show these keys of the section at `path`, or hide the form if there are none.

        `effective_pack` is the pack with its defaults filled in. It and `title` go to the `DefaultsFormModel`.
        """
        document, checker = self._studio.document, self._studio.checker
        self.setVisible(bool(keys))
        if not keys:
            return
        in_force = in_force or document.draft.pack
        if (basis := (document, document.draft.edition, path, keys, in_force, title)) != self._basis:
            self._basis, self.path = basis, path
            self.sheet = TunedSheet(document, path, keys, in_force, title)
            self.sheet.take_problems(checker.problems if checker.is_current(document.source) else ())
        self.refresh()
