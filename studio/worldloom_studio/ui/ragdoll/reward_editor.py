"""A ragdoll's Reward tab: the weights of its terms, in every stage or in one."""

from PySide6.QtWidgets import QWidget

from worldloom.kinds.ragdoll.schema.pack import RagdollPack
from worldloom_studio.models.ragdoll import reward_weights
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.reward.card import RewardCard
from worldloom_studio.ui.design.reward.editor import RewardEditor
from worldloom_studio.ui.design.reward.term_bars import term_color
from worldloom_studio.ui.forms import SectionHeading
from worldloom_studio.ui.widgets.controls import Picker, vbox
from worldloom_studio.ui.widgets.editor_widgets import Repeater


class WeightCards(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self.stage: int | None = None
        self._editor, self.stage_picker, self.cards = editor, Picker("Stage"), Repeater(lambda _: RewardCard(editor))
        self.stage_picker.picked.connect(lambda stage: editor.try_edit(lambda: setattr(self, "stage", stage)))
        heading = SectionHeading("Terms")
        heading.setFixedHeight(38)
        heading.row_layout.addWidget(self.stage_picker)
        self.setLayout(vbox(heading, self.cards))

    def show_pack(self, pack: RagdollPack) -> None:
        scopes = reward_weights.stage_choices(pack)
        self.stage = self.stage if self.stage in scopes else None
        self.stage_picker.set_choices(scopes, self.stage)
        self.stage_picker.setVisible(len(scopes) > 1)
        summaries = reward_weights.weight_summaries(pack, self.stage)
        for index, card in enumerate(self.cards.set_count(len(summaries))):
            card.set_summary(summaries[index], term_color(self._editor.workspace.theme, index))


class RagdollRewardEditor(RewardEditor):
    def _make_cards(self) -> QWidget:
        self.weights = WeightCards(self)
        return self.weights

    def _show_cards(self, pack: RagdollPack) -> None:
        self.weights.show_pack(pack)
        self.plots.model.set_stage(self.weights.stage)

    def _cards(self) -> list[RewardCard]:
        return self.weights.cards.widgets
