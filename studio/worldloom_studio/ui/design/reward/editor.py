"""The Reward tab: a card for each part of the reward, beside plots of what they pay."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.design.reward.summaries import INTRINSIC, INTRINSIC_STRATEGIES, intrinsic_summary
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.reward.card import ChoiceCard, RewardCard
from worldloom_studio.ui.design.reward.plots import RewardPlots
from worldloom_studio.ui.forms import SectionHeading
from worldloom_studio.ui.widgets.controls import hbox, vbox
from worldloom_studio.ui.widgets.editor_widgets import container, scrollable, wrapped_label
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.workspace.navigation import Navigation

_BUSY_POLL_MILLISECONDS = 15


class RewardEditor(Editor):
    """Novelty and a sample episode. A kind whose pack defines the reward subclasses it, and adds cards above."""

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
        self.intrinsic = ChoiceCard(self, "Novelty", INTRINSIC_STRATEGIES)
        self.intrinsic.picker.picked.connect(partial(self.intrinsic.put, (*INTRINSIC, "strategy")))
        cards_layout = vbox(self._make_cards(), SectionHeading("Novelty"), self.intrinsic, None)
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
        had_focus = self._has_list_focus()
        self._show_cards(pack)
        intrinsic = pack.drive_as_code.drive_as_code.intrinsic
        self.intrinsic.set_kind(intrinsic.strategy)
        self.intrinsic.set_summary(intrinsic_summary(intrinsic))
        self._order_tab_stops()
        self._scroll_to_selection(had_focus)

    def _order_tab_stops(self) -> None:
        """Set the tab order from the top card down, whatever order the cards were created in."""
        stops = [
            each for each in self._scroll_area.findChildren(QWidget) if each.focusPolicy() & Qt.FocusPolicy.TabFocus
        ]
        for first, second in pairwise(stops):
            QWidget.setTabOrder(first, second)

    def _make_cards(self) -> QWidget:
        return wrapped_label("The environment pays its own reward. Novelty can be added to it.", "muted")

    def _show_cards(self, pack: Any) -> None:
        pass

    def _cards(self) -> Sequence[RewardCard]:
        return ()

    def _has_list_focus(self) -> bool:
        """Whether a card that can be moved has the focus, which then follows the selection."""
        return False

    def _scroll_to_selection(self, takes_focus: bool) -> None:
        card = next((card for card in (*self._cards(), self.intrinsic) if card.is_selected), None)
        if card and card is not self._selected_card:
            QTimer.singleShot(0, card, lambda: self._scroll_area.ensureWidgetVisible(card, 0, 8))  # once it is laid out
            if takes_focus:
                card.setFocus()
        self._selected_card = card

    def _refresh_plots(self) -> None:
        """Refresh the plots, and poll faster while they are being computed, or they would lag behind a drag."""
        self.plots.refresh()
        if self.plots.model.is_busy and not self._fast_poll_timer.isActive():
            self._fast_poll_timer.start()
