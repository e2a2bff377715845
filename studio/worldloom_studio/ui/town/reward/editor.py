"""A town's Reward tab: cards for the formula, the shaping terms, the modifiers and the composition."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.universe import meter_appearances
from worldloom_studio.models.town.reward import modifiers, summaries, terms
from worldloom_studio.models.workspace.document import Document
from worldloom_studio.ui.design.reward.card import ChoiceCard, RewardCard, menu_label
from worldloom_studio.ui.design.reward.editor import RewardEditor
from worldloom_studio.ui.design.reward.term_bars import term_color
from worldloom_studio.ui.forms import SectionHeading
from worldloom_studio.ui.town.reward.card_list import PagedCardList
from worldloom_studio.ui.town.reward.card_types import CompositionCard, ModifierCard, TermCard
from worldloom_studio.ui.widgets.controls import menu_text, vbox
from worldloom_studio.ui.widgets.editor_widgets import container


class TownRewardEditor(RewardEditor):
    def _make_cards(self) -> QWidget:
        self.extrinsic = ChoiceCard(self, "Formula", terms.FORMULAS)
        self.extrinsic.picker.picked.connect(lambda kind: self.try_edit(lambda: terms.set_formula(self.document, kind)))
        self.terms = PagedCardList(
            self, TermCard, SectionHeading("Shaping terms", "Add a term"), self._populate_term_menu
        )
        self.terms.placeholder.setText("Extra rewards that guide learning, such as for using an affordance.")
        self.modifiers = PagedCardList(
            self, ModifierCard, SectionHeading("Modifiers", "Add a modifier"), self._populate_modifier_menu
        )
        self.modifiers.placeholder.setText("Factors that depend on a meter, such as half pay while it is low.")
        self.composition, self.retirement = CompositionCard(self), RewardCard(self)
        formula = (SectionHeading("Main reward"), self.extrinsic, self.terms, self.modifiers)
        return container(vbox(*formula, SectionHeading("Composition"), self.composition, self.retirement))

    def _cards(self) -> list[RewardCard]:
        return [self.extrinsic, *self.terms.cards, *self.modifiers.cards, self.composition, self.retirement]

    def _has_list_focus(self) -> bool:
        return self.window().focusWidget() in self.terms.cards

    def _show_cards(self, pack: TownPack) -> None:
        reward, color = pack.reward, partial(term_color, self.workspace.theme)
        count, colors = len(reward.shaping), {name: look.color for name, look in meter_appearances(pack).items()}
        self.extrinsic.set_kind(reward.extrinsic.type)
        self.extrinsic.set_summary(summaries.extrinsic_summary(reward.extrinsic), color(0))
        for index, card in self.terms.set_paths([(*terms.SHAPING, index) for index in range(count)]):
            card.set_term(reward, index, color(1 + index))
        names = list(reward.modifiers)
        for index, modifier_card in self.modifiers.set_paths([(*terms.MODIFIERS, name) for name in names]):
            modifier_card.set_modifier(names[index], reward, colors)
        self.composition.set_composition(reward, color(1 + count))
        self.retirement.set_summary(
            summaries.retirement_summary(reward), color(1 + count + summaries.is_limited(reward))
        )

    def _refresh_plots(self) -> None:
        """Show each term's fraction of the sample episode on its card, as the legend lists only the largest."""
        super()._refresh_plots()
        preview = self.plots.model.preview
        fractions = preview.sample.term_fractions if preview else ()
        for card in self.terms.cards:
            card.fraction_label.setText(f"{fractions[card.index + 1]:.0%}" if card.index + 2 < len(fractions) else "")

    def _populate_term_menu(self, menu: QMenu) -> None:
        for name, kind in terms.SHAPING_TERMS.items():
            missing = terms.missing_requirement(self.document.draft.pack, name)
            action = menu.addAction(f"{kind.title}:  needs {missing}" if missing else menu_label(kind))
            action.setEnabled(not missing)
            action.triggered.connect(lambda _=False, name=name: self._add(terms.add_term, name))

    def _populate_modifier_menu(self, menu: QMenu) -> None:
        for bar in self.document.draft.pack.bars.ordered_bars():
            action = menu.addAction(f"Depending on {menu_text(bar.name)}")
            action.triggered.connect(lambda _=False, name=bar.name: self._add(modifiers.add_modifier, name))

    def _add(self, add: Callable[[Document, str], None], name: str) -> None:
        self.try_edit(lambda: add(self.document, name))
