"""The Reward tab: a card for each part of the reward, beside plots of what they pay."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMenu, QWidget

from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.universe import meter_appearances
from worldloom_studio.models.design.reward import modifiers, summaries, terms
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.document import Document
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.reward.card import RewardCard
from worldloom_studio.ui.design.reward.card_list import PagedCardList
from worldloom_studio.ui.design.reward.card_types import ChoiceCard, CompositionCard, ModifierCard, TermCard, menu_label
from worldloom_studio.ui.design.reward.plots import RewardPlots
from worldloom_studio.ui.forms import SectionHeading
from worldloom_studio.ui.ragdoll.reward_weights import WeightCards
from worldloom_studio.ui.widgets.controls import hbox, menu_text, vbox
from worldloom_studio.ui.widgets.editor_widgets import container, scrollable, wrapped_label
from worldloom_studio.ui.widgets.reward_term_bars import term_color
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.workspace.navigation import Navigation

_BUSY_POLL_MILLISECONDS = 15


class RewardEditor(Editor):
    title = "Reward"
    file_stems = ("drive_as_code",)

    def __init__(
        self,
        workspace: Workspace,
        engine: EngineLoader,
        jobs: JobManager,
        training: TrainingModel,
        edit_commands: EditCommands,
        navigation: Navigation,
    ) -> None:
        super().__init__(workspace, edit_commands)
        self._shown_document = self.document
        self._selected_card: RewardCard | None = None
        self.extrinsic = ChoiceCard(self, "Formula", terms.FORMULAS)
        self.extrinsic.picker.picked.connect(lambda kind: self.try_edit(lambda: terms.set_formula(self.document, kind)))
        self.intrinsic = ChoiceCard(self, "Novelty", terms.INTRINSIC_STRATEGIES)
        self.intrinsic.picker.picked.connect(partial(self.intrinsic.put, (*terms.INTRINSIC, "strategy")))
        self.terms = PagedCardList(
            self, TermCard, SectionHeading("Shaping terms", "Add a term"), self._populate_term_menu
        )
        self.terms.placeholder.setText("Extra rewards that guide learning, such as for using an affordance.")
        self.modifiers = PagedCardList(
            self, ModifierCard, SectionHeading("Modifiers", "Add a modifier"), self._populate_modifier_menu
        )
        self.modifiers.placeholder.setText("Factors that depend on a meter, such as half pay while it is low.")
        self.composition, self.retirement = CompositionCard(self), RewardCard(self)
        self.weights = WeightCards(self)
        self._env_reward_note = wrapped_label(
            "The environment pays its own reward. Novelty can be added to it.", "muted"
        )

        formula = (SectionHeading("Main reward"), self.extrinsic, self.terms, self.modifiers)
        self._formula = container(vbox(*formula, SectionHeading("Composition"), self.composition, self.retirement))
        cards_layout = vbox(
            self._formula, self.weights, self._env_reward_note, SectionHeading("Novelty"), self.intrinsic, None
        )
        cards_layout.setContentsMargins(2, 0, 4, 0)
        self._scroll_area = scrollable(container(cards_layout))
        self.plots = RewardPlots(workspace, engine, jobs, training, navigation)
        self._scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll_area.setMinimumWidth(250)
        self.setLayout(layout := hbox(self._scroll_area, self.plots, spacing=10))
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self._fast_poll_timer = QTimer(self, singleShot=True, interval=_BUSY_POLL_MILLISECONDS)
        self._fast_poll_timer.timeout.connect(self._refresh_plots)

    def refresh(self) -> None:
        super().refresh()
        self._refresh_plots()

    def show_pack(self, pack: Any) -> None:
        if self._shown_document is not self.document:
            self._shown_document = self.document
            self._scroll_area.verticalScrollBar().setValue(0)
        had_focus = self.window().focusWidget() in self.terms.cards
        kind = self.document.source.kind
        has_weights = "task" in kind.schemas
        self._formula.setVisible(kind.has_meters)
        self.weights.setVisible(has_weights)
        self._env_reward_note.setVisible(not (kind.has_meters or has_weights))
        if kind.has_meters:
            self._show_formula(pack)
        elif has_weights:
            self.weights.show_pack(pack)
            self.plots.model.set_stage(self.weights.stage)
        intrinsic = pack.drive_as_code.drive_as_code.intrinsic
        self.intrinsic.set_kind(intrinsic.strategy)
        self.intrinsic.set_summary(summaries.intrinsic_summary(intrinsic))
        self._order_tab_stops()
        self._scroll_to_selection(had_focus)

    def _show_formula(self, pack: TownPack) -> None:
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

    def _order_tab_stops(self) -> None:
        """Set the tab order from the top card down, whatever order the cards were created in."""
        stops = [
            each for each in self._scroll_area.findChildren(QWidget) if each.focusPolicy() & Qt.FocusPolicy.TabFocus
        ]
        for first, second in pairwise(stops):
            QWidget.setTabOrder(first, second)

    def _scroll_to_selection(self, takes_focus: bool) -> None:
        cards = (
            self.extrinsic,
            *self.terms.cards,
            *self.modifiers.cards,
            self.composition,
            self.retirement,
            self.intrinsic,
        )
        cards += (*self.weights.cards.widgets,)
        card = next((card for card in cards if card.is_selected), None)
        if card and card is not self._selected_card:
            QTimer.singleShot(0, card, lambda: self._scroll_area.ensureWidgetVisible(card, 0, 8))  # once it is laid out
            if takes_focus:
                card.setFocus()
        self._selected_card = card

    def _refresh_plots(self) -> None:
        """Refresh the plots, and poll faster while they are being computed, or they would lag behind a drag."""
        self.plots.refresh()
        self._show_fractions()
        if self.plots.model.is_busy and not self._fast_poll_timer.isActive():
            self._fast_poll_timer.start()

    def _show_fractions(self) -> None:
        """Show each term's fraction of the sample episode on its card, as the legend lists only the largest."""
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
