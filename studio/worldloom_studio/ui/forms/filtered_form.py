"""A schema form that shows only some keys of a section, with the defaults that are in effect."""

from collections.abc import Sequence
from typing import Any

from worldloom.universe.findings import PackPath
from worldloom_studio.models.design.network.form_model import DefaultsFormModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.forms.form import SchemaForm
from worldloom_studio.ui.workspace.edit_commands import EditCommands


class FilteredForm(SchemaForm):
    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands, ())
        self._model_key: object = None

    def set_keys(self, path: PackPath, keys: Sequence[str], effective_pack: Any = None, title: str = "") -> None:
        """Show these keys of the section at `path`, or hide the form if there are none.

        `effective_pack` is the pack with its defaults filled in. It and `title` go to the `DefaultsFormModel`.
        """
        document, checker = self._workspace.document, self._workspace.checker
        self.setVisible(bool(keys))
        if not keys:
            return
        effective_pack = effective_pack or document.draft.pack
        if (model_key := (document, document.draft.revision, path, keys, effective_pack, title)) != self._model_key:
            self._model_key, self.path = model_key, path
            self.model = DefaultsFormModel(document, path, keys, effective_pack, title)
            self.model.set_problems(checker.problems if checker.is_current(document.source) else ())
        self.refresh()
