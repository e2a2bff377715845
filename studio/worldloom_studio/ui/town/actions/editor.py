"""A town's Actions tab, with one page for the actions and one for the observation."""

from typing import Any

from worldloom.universe import PackError
from worldloom_studio.models.town.actions import symbols_of
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.town.actions.actions_page import ActionsPage
from worldloom_studio.ui.town.actions.observation_page import ObservationPage
from worldloom_studio.ui.widgets.controls import vbox
from worldloom_studio.ui.widgets.editor_widgets import PageTabs, wrapped_label
from worldloom_studio.ui.workspace.edit_commands import EditCommands


class TownActionsEditor(Editor):
    title = "Actions"
    placement = "last"
    file_stems = ("global_actions", "action_labels", "variables_reference", "training")

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands)
        self.actions_page, self.observation_page, self._error_label = (
            ActionsPage(self),
            ObservationPage(self),
            wrapped_label(tone="warning"),
        )
        self.pages = PageTabs({"What it can do": self.actions_page, "What it sees": self.observation_page})
        self._last_focus: object = None
        self.setLayout(vbox(self._error_label, self.pages, margins=(4, 4, 0, 0)))

    def show_pack(self, pack: Any) -> None:
        try:
            symbols, message = symbols_of(self.document), ""
        except PackError as error:
            message = f"Mend this first: {error.diagnostics[0].message} ({error.diagnostics[0].file})."
        else:
            self.actions_page.show_pack(pack, symbols)
            self.observation_page.show_pack(pack, symbols)
        self._error_label.setText(message)
        self._error_label.setVisible(bool(message))
        self.pages.setEnabled(not message)
        if (focus := self.document.focus) is not self._last_focus:
            self._last_focus = focus
            if focus.path[:1] in (("global_actions",), ("variables_reference",)):
                self.pages.set_index(focus.path[0] == "variables_reference")
