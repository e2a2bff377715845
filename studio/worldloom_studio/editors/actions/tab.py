"""A town's Actions tab, with one page for the actions and one for the observation."""

from typing import Any

from worldloom.universe import PackError
from worldloom_studio.commands import Commands
from worldloom_studio.controls import column
from worldloom_studio.editors.actions.doing import ActionsPage
from worldloom_studio.editors.actions.seeing import ObservationPage
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.parts import Pages, remark
from worldloom_studio.models.learning.actions import symbols_of


class ActionsEditor(Editor):
    title = "Actions"
    stems = ("global_actions", "action_labels", "variables_reference", "training")

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.doing, self.seeing, self._trouble = ActionsPage(self), ObservationPage(self), remark(tone="warning")
        self.pages = Pages({"What it can do": self.doing, "What it sees": self.seeing})
        self._followed: object = None
        self.setLayout(column(self._trouble, self.pages, margins=(4, 4, 0, 0)))

    def show_pack(self, pack: Any) -> None:
        try:
            symbols, trouble = symbols_of(self.document), ""
        except PackError as error:
            trouble = f"Mend this first: {error.diagnostics[0].message} ({error.diagnostics[0].file})."
        else:
            self.doing.show_pack(pack, symbols)
            self.seeing.show_pack(pack, symbols)
        self._trouble.setText(trouble)
        self._trouble.setVisible(bool(trouble))
        self.pages.setEnabled(not trouble)
        if (focus := self.document.focus) is not self._followed:
            self._followed = focus
            if focus.path[:1] in (("global_actions",), ("variables_reference",)):
                self.pages.turn_to(focus.path[0] == "variables_reference")
