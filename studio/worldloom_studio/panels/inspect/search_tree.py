"""The Search view: the inspected move's search tree, its principal variation, and a replay of its growth."""

from PySide6.QtCore import QElapsedTimer, Qt, QTimer
from PySide6.QtWidgets import QStackedWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, ElidedLabel, column, row
from worldloom_studio.editors.parts import holder, remark, scrolling
from worldloom_studio.models.wording import dotted, some_of, valued
from worldloom_studio.panels.inspect.decision import steady_label
from worldloom_studio.panels.inspect.tree_levels import TreeLevels
from worldloom_studio.panels.inspect.tree_outline import TreeOutline
from worldloom_studio.panels.inspect.view import InspectView
from worldloom_studio.panels.scrubber import Scrubber

_FRAME_MILLISECONDS = 33


class SearchView(InspectView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._drawn: object = None
        self._walk = walk = self.inspection.walk
        self.headline, self.outline, self.levels = steady_label("small"), TreeOutline(walk), TreeLevels(walk)
        self.replay, self.growth = Button("Replay the search", "play", "quiet", icon_only=True), Scrubber()
        self.growth.setAccessibleName("Simulations so far")
        self._count, self._scroller = ElidedLabel("small", steady_width=156), scrolling(self.levels)
        self._timer, self._clock = QTimer(self, interval=_FRAME_MILLISECONDS), QElapsedTimer()
        self._timer.timeout.connect(self._grow)
        self.replay.clicked.connect(self._toggle_replay)
        self.growth.actionTriggered.connect(self._seek)
        for part in (self.outline, self.levels):
            part.walked.connect(self._follow_selection)

        layout = column(self.headline, self.outline, self._scroller, gap=4)
        layout.setStretchFactor(self.outline, 1)
        layout.setStretchFactor(self._scroller, 3)
        layout.addLayout(row(self.replay, self.growth, self._count))
        over, self._stack = remark("The episode is over, so there is no move to search for.", "muted"), QStackedWidget()
        over.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack.addWidget(over)
        self._stack.addWidget(holder(layout))
        self.setLayout(column(self._stack))

    def refresh(self) -> None:
        walk, universe = self.inspection.walk, self.inspection.moment.universe
        if (state := (walk.shown, walk.selected, walk.is_replaying)) == self._drawn:
            return
        self._drawn = state
        self._stack.setCurrentIndex(walk.shown is not None)
        if walk.shown and walk.whole:
            tree, total, line = walk.shown.tree, walk.whole.tree.simulations, walk.shown.best_line(universe)
            best = f"best line {some_of(line, 8, ', ')}" if line else ""
            self.headline.setText(dotted(f"Value {valued(tree.value())}", best))
            self.levels.show_walk(universe)
            self.outline.update()
            self.growth.show_position(tree.simulations, total, total)
            self._count.setText(f"{tree.simulations:,} of {total:,} simulations")
            self.replay.relabel(
                *(("Pause the replay", "pause") if walk.is_replaying else ("Replay the search", "play"))
            )

    def _follow_selection(self) -> None:
        self.commands.moment_changed.emit()
        card = self.levels.selected_card().toRect()
        self.levels.resize(self.levels.size().expandedTo(self.levels.minimumSize()))
        self._scroller.ensureVisible(card.right(), card.center().y(), card.width() + 30, card.height())

    def _toggle_replay(self) -> None:
        self.inspection.timeline.pause()
        self._walk.toggle_replay()
        self._clock.start()
        self._timer.start()
        self.commands.moment_changed.emit()

    def _grow(self) -> None:
        self._walk.advance(self._clock.restart() / 1000)
        if not self._walk.is_replaying:
            self._timer.stop()
        self.commands.moment_changed.emit()

    def _seek(self) -> None:
        self._walk.is_replaying = False
        self._walk.seek(self.growth.sliderPosition())
        self.commands.moment_changed.emit()
