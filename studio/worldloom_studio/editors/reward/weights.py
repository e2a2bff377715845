"""The cards for the weights of a ragdoll's reward terms, in every stage or in one."""

from PySide6.QtWidgets import QWidget

from worldloom.universe.schema.ragdoll import RagdollPack
from worldloom_studio.controls import Picker, column
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.forms import SectionHeading
from worldloom_studio.editors.parts import Repeater
from worldloom_studio.editors.reward.card import Card
from worldloom_studio.models.reward import weights
from worldloom_studio.panels.term_bars import term_color


class WeightCards(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self.stage: int | None = None
        self._editor, self.picker, self.cards = editor, Picker("Stage"), Repeater(lambda _: Card(editor))
        self.picker.picked.connect(lambda stage: editor.attempt(lambda: setattr(self, "stage", stage)))
        heading = SectionHeading("Terms")
        heading.setFixedHeight(38)
        heading.line.addWidget(self.picker)
        self.setLayout(column(heading, self.cards))

    def show_pack(self, pack: RagdollPack) -> None:
        scopes = weights.scopes(pack)
        self.stage = self.stage if self.stage in scopes else None
        self.picker.offer(scopes, self.stage)
        self.picker.setVisible(len(scopes) > 1)
        accounts = weights.accounts_of(pack, self.stage)
        for index, card in enumerate(self.cards.hold(len(accounts))):
            card.show_account(accounts[index], term_color(self._editor.studio.theme, index))
