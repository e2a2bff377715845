"""The Reward tab: a card for each part of the reward, beside plots of what they pay."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMenu, QWidget

from worldloom.universe.schema.pack import Pack
from worldloom.universe.town.town import meter_looks
from worldloom_studio.commands import Commands
from worldloom_studio.controls import column, menu_text, row
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.forms import SectionHeading
from worldloom_studio.editors.parts import holder, remark, scrolling
from worldloom_studio.editors.reward.card import Card
from worldloom_studio.editors.reward.cards import KindCard, LimitsCard, ModifierCard, TermCard, offered
from worldloom_studio.editors.reward.deck import Deck
from worldloom_studio.editors.reward.plots import RewardPlots
from worldloom_studio.editors.reward.weights import WeightCards
from worldloom_studio.models.document import Document
from worldloom_studio.models.reward import accounts, modifiers, terms
from worldloom_studio.panels.term_bars import term_color

_BUSY_POLL_MILLISECONDS = 15


class RewardEditor(Editor):
    title = "Reward"
    stems = ("drive_as_code",)

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._edited = self.document
        self._revealed: Card | None = None
        self.main = KindCard(self, "Formula", terms.FORMULAS)
        self.main.picker.picked.connect(lambda kind: self.attempt(lambda: terms.choose_formula(self.document, kind)))
        self.novelty = KindCard(self, "Novelty", terms.NOVELTIES)
        self.novelty.picker.picked.connect(partial(self.novelty.put, (*terms.NOVELTY, "strategy")))
        self.terms = Deck(self, TermCard, SectionHeading("Shaping terms", "Add a term"), self._list_terms)
        self.terms.while_empty.setText("Extra rewards that guide learning, such as for using an affordance.")
        self.modifiers = Deck(self, ModifierCard, SectionHeading("Modifiers", "Add a modifier"), self._list_meters)
        self.modifiers.while_empty.setText("Factors that depend on a meter, such as half pay while it is low.")
        self.limits, self.retirement = LimitsCard(self), Card(self)
        self.weights = WeightCards(self)
        self._paid_outside = remark("The environment pays its own reward. Novelty can be added to it.", "muted")

        formula = (SectionHeading("Main reward"), self.main, self.terms, self.modifiers)
        self._formula = holder(column(*formula, SectionHeading("Composition"), self.limits, self.retirement))
        parts = column(self._formula, self.weights, self._paid_outside, SectionHeading("Novelty"), self.novelty, None)
        parts.setContentsMargins(2, 0, 4, 0)
        self._scroller, self.plots = scrolling(holder(parts)), RewardPlots(commands)
        self._scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroller.setMinimumWidth(250)
        self.setLayout(layout := row(self._scroller, self.plots, gap=10))
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self._hurry = QTimer(self, singleShot=True, interval=_BUSY_POLL_MILLISECONDS)
        self._hurry.timeout.connect(self._follow_probe)

    def refresh(self) -> None:
        super().refresh()
        self._follow_probe()

    def show_pack(self, pack: Any) -> None:
        if self._edited is not self.document:
            self._edited = self.document
            self._scroller.verticalScrollBar().setValue(0)
        had_focus = self.window().focusWidget() in self.terms.cards
        kind = self.document.source.kind
        has_weights = "task" in kind.schemas
        self._formula.setVisible(kind.has_meters)
        self.weights.setVisible(has_weights)
        self._paid_outside.setVisible(not (kind.has_meters or has_weights))
        if kind.has_meters:
            self._show_formula(pack)
        elif has_weights:
            self.weights.show_pack(pack)
            self.plots.probe.play_stage(self.weights.stage)
        novelty = pack.drive_as_code.drive_as_code.intrinsic
        self.novelty.show_kind(novelty.strategy)
        self.novelty.show_account(accounts.of_novelty(novelty))
        self._order_tab_stops()
        self._reveal_selection(had_focus)

    def _show_formula(self, pack: Pack) -> None:
        reward, color = pack.reward, partial(term_color, self.studio.theme)
        count, colors = len(reward.shaping), {name: look.color for name, look in meter_looks(pack).items()}
        self.main.show_kind(reward.extrinsic.type)
        self.main.show_account(accounts.of_extrinsic(reward.extrinsic), color(0))
        for index, card in self.terms.deal([(*terms.SHAPING, index) for index in range(count)]):
            card.show_term(reward, index, color(1 + index))
        names = list(reward.modifiers)
        for index, holding in self.modifiers.deal([(*terms.MODIFIERS, name) for name in names]):
            holding.show_modifier(names[index], reward, colors)
        self.limits.show_limits(reward, color(1 + count))
        self.retirement.show_account(accounts.of_retirement(reward), color(1 + count + accounts.is_limited(reward)))

    def _order_tab_stops(self) -> None:
        """Set the tab order from the top card down, whatever order the cards were created in."""
        stops = [each for each in self._scroller.findChildren(QWidget) if each.focusPolicy() & Qt.FocusPolicy.TabFocus]
        for first, second in pairwise(stops):
            QWidget.setTabOrder(first, second)

    def _reveal_selection(self, takes_focus: bool) -> None:
        cards = (self.main, *self.terms.cards, *self.modifiers.cards, self.limits, self.retirement, self.novelty)
        cards += (*self.weights.cards.members,)
        card = next((card for card in cards if card.is_selected), None)
        if card and card is not self._revealed:
            QTimer.singleShot(0, card, lambda: self._scroller.ensureWidgetVisible(card, 0, 8))  # once it is laid out
            if takes_focus:
                card.setFocus()
        self._revealed = card

    def _follow_probe(self) -> None:
        """Refresh the plots, and poll faster while they are being computed, or they would lag behind a drag."""
        self.plots.refresh()
        self._show_shares()
        if self.plots.probe.is_busy and not self._hurry.isActive():
            self._hurry.start()

    def _show_shares(self) -> None:
        """Show each term's fraction of the sample episode on its card, as the legend lists only the largest."""
        reading = self.plots.probe.reading
        shares = reading.sample.shares if reading else ()
        for card in self.terms.cards:
            card.share.setText(f"{shares[card.index + 1]:.0%}" if card.index + 2 < len(shares) else "")

    def _list_terms(self, menu: QMenu) -> None:
        for name, kind in terms.TERMS.items():
            lack = terms.lack(self.document.draft.pack, name)
            entry = menu.addAction(f"{kind.title}:  needs {lack}" if lack else offered(kind))
            entry.setEnabled(not lack)
            entry.triggered.connect(lambda _=False, name=name: self._add(terms.add_term, name))

    def _list_meters(self, menu: QMenu) -> None:
        for bar in self.document.draft.pack.bars.in_order():
            entry = menu.addAction(f"Depending on {menu_text(bar.name)}")
            entry.triggered.connect(lambda _=False, name=bar.name: self._add(modifiers.add_modifier, name))

    def _add(self, add: Callable[[Document, str], None], name: str) -> None:
        self.attempt(lambda: add(self.document, name))
