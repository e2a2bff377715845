"""The Search view: the inspected move's search tree, its principal variation, and a replay of its growth."""

from PySide6.QtCore import QElapsedTimer, Qt, QTimer
from PySide6.QtWidgets import QStackedWidget

from worldloom_studio.models.formatting import format_value, join_dotted, join_truncated
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.decision import expanding_label
from worldloom_studio.ui.inspect.search.minimap import TreeMinimap
from worldloom_studio.ui.inspect.search.tree_levels import TreeLevels
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, hbox, vbox
from worldloom_studio.ui.widgets.editor_widgets import container, scrollable, wrapped_label
from worldloom_studio.ui.world.scrubber import Scrubber

_FRAME_MILLISECONDS = 33


class SearchTreeView(InspectView):
    def __init__(self, inspection: InspectionModel, inspect_commands: InspectCommands) -> None:
        super().__init__(inspection, inspect_commands)
        self._shown_state: object = None
        self._model = model = self.inspection.search_tree
        self.headline, self.minimap, self.levels = expanding_label("small"), TreeMinimap(model), TreeLevels(model)
        self.replay_button, self.simulation_slider = (
            Button("Replay the search", "play", "quiet", icon_only=True),
            Scrubber(),
        )
        self.simulation_slider.setAccessibleName("Simulations so far")
        self._count_label, self._scroll_area = ElidedLabel("small", preferred_width=156), scrollable(self.levels)
        self._timer, self._clock = QTimer(self, interval=_FRAME_MILLISECONDS), QElapsedTimer()
        self._timer.timeout.connect(self._advance_replay)
        self.replay_button.clicked.connect(self._toggle_replay)
        self.simulation_slider.actionTriggered.connect(self._seek)
        for widget in (self.minimap, self.levels):
            widget.selection_changed.connect(self._on_selection_changed)

        layout = vbox(self.headline, self.minimap, self._scroll_area, spacing=4)
        layout.setStretchFactor(self.minimap, 1)
        layout.setStretchFactor(self._scroll_area, 3)
        layout.addLayout(hbox(self.replay_button, self.simulation_slider, self._count_label))
        ended_label, self._stack = (
            wrapped_label("The episode is over, so there is no move to search for.", "muted"),
            QStackedWidget(),
        )
        ended_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack.addWidget(ended_label)
        self._stack.addWidget(container(layout))
        self.setLayout(vbox(self._stack))

    def refresh(self) -> None:
        model, universe = self.inspection.search_tree, self.inspection.moment.universe
        if (state := (model.shown, model.selected, model.is_replaying)) == self._shown_state:
            return
        self._shown_state = state
        self._stack.setCurrentIndex(model.shown is not None)
        if model.shown and model.complete:
            tree, total, principal_variation = (
                model.shown.tree,
                model.complete.tree.simulations,
                model.shown.principal_variation(universe),
            )
            best = f"best line {join_truncated(principal_variation, 8, ', ')}" if principal_variation else ""
            self.headline.setText(join_dotted(f"Value {format_value(tree.value())}", best))
            self.levels.refresh(universe)
            self.minimap.update()
            self.simulation_slider.set_position(tree.simulations, total, total)
            self._count_label.setText(f"{tree.simulations:,} of {total:,} simulations")
            self.replay_button.set_label(
                *(("Pause the replay", "pause") if model.is_replaying else ("Replay the search", "play"))
            )

    def _on_selection_changed(self) -> None:
        self.inspect_commands.moment_changed.emit()
        card = self.levels.selected_card_rect().toRect()
        self.levels.resize(self.levels.size().expandedTo(self.levels.minimumSize()))
        self._scroll_area.ensureVisible(card.right(), card.center().y(), card.width() + 30, card.height())

    def _toggle_replay(self) -> None:
        self.inspection.timeline.pause()
        self._model.toggle_replay()
        self._clock.start()
        self._timer.start()
        self.inspect_commands.moment_changed.emit()

    def _advance_replay(self) -> None:
        self._model.advance(self._clock.restart() / 1000)
        if not self._model.is_replaying:
            self._timer.stop()
        self.inspect_commands.moment_changed.emit()

    def _seek(self) -> None:
        self._model.is_replaying = False
        self._model.seek(self.simulation_slider.sliderPosition())
        self.inspect_commands.moment_changed.emit()
