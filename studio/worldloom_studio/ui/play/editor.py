"""The Play tab: control the agent from the keyboard, and see the return and each reward term."""

from typing import Any

from PySide6.QtCore import Qt, QVariantAnimation
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.camera import SharedCamera
from worldloom_studio.models.design.reward.summaries import term_titles
from worldloom_studio.models.formatting import format_signed, pluralise
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.play import demonstrations, key_bindings
from worldloom_studio.models.play.manual_episode import ManualEpisode
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.document import Document
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render import Frame
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.reward.term_bars import TermBar, TermBars, term_color
from worldloom_studio.ui.play.action_pad import ActionPad
from worldloom_studio.ui.widgets.controls import Button, Label, hbox, set_style_property, vbox
from worldloom_studio.ui.widgets.editor_widgets import scrollable
from worldloom_studio.ui.widgets.panel import Placeholder
from worldloom_studio.ui.widgets.style import restyle_all
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.workspace.navigation import Navigation
from worldloom_studio.ui.world.axes_picker import AxesPicker
from worldloom_studio.ui.world.world_view import WorldView, show_world_placeholder

_STEP_MILLISECONDS = 110
_SIDE_WIDTH = 232
_SHORTCUT_MODIFIERS = (
    Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
)


class PlayEditor(Editor):
    title = "Play"
    placement = "play"
    file_stems = ()

    def __init__(
        self,
        workspace: Workspace,
        engine: EngineLoader,
        jobs: JobManager,
        training: TrainingModel,
        shared_camera: SharedCamera,
        edit_commands: EditCommands,
        navigation: Navigation,
    ) -> None:
        super().__init__(workspace, edit_commands)
        self._engine, self._jobs, self._training = engine, jobs, training
        self.game: ManualEpisode | None = None
        self._played_document: Document | None = None
        self.pad = ActionPad()
        self._pad_key: object = None
        self._held_keys: set[str] = set()
        self._animation = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_STEP_MILLISECONDS)
        self._animation.valueChanged.connect(self._show_scene)

        self.view, self.return_label, self.status = (
            WorldView(shared_camera),
            Label(tone="name"),
            Label(tone="small"),
        )
        self.view.action_picked.connect(self._step)
        self.terms = TermBars("Reward by term", ("step", "total"), max_rows=6)
        self.status.setWordWrap(True)
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.status.setMinimumHeight(34)
        restart = Button("Restart", "restart")
        restart.setToolTip(f"Begin a new episode  ({key_bindings.RESTART_KEY})")
        restart.clicked.connect(self._restart)
        self._save_button = Button("Keep as demonstration", "school-outline")
        self._save_button.setToolTip("Save the episode so far, for a network to imitate")
        self._save_button.clicked.connect(self._save_demonstration)
        self._axes_picker = AxesPicker()
        self._axes_picker.picked.connect(self._show_game)
        self._pad_area = scrollable(self.pad)
        self._pad_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

        side, content = QWidget(), QWidget()
        side.setFixedWidth(_SIDE_WIDTH)
        side.setLayout(
            layout := vbox(self.status, self.terms, 6, self._pad_area, self._axes_picker, self._save_button, spacing=4)
        )
        layout.insertLayout(0, hbox(self.return_label, None, restart))
        content.setLayout(hbox(self.view, side, spacing=14))
        self._placeholder = Placeholder(content, navigation.show_problems)
        self.setLayout(vbox(self._placeholder))
        self.setAccessibleName("Play")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def refresh(self) -> None:
        universe = self.workspace.checker.universe
        if universe is None or not self._engine.succeeded:
            self.game = None
            show_world_placeholder(self._placeholder, self._engine, self._training)
            return
        if self.game is None or self._played_document is not self.document:
            self.game, self._played_document = ManualEpisode(universe), self.document
            self._show_game()
        elif universe is not self.game.universe:
            self.game.set_universe(universe)
            self._show_game()
        self._placeholder.show_content()
        self._show_status(self.game)
        super().refresh()

    def show_pack(self, pack: Any) -> None:
        self._show_game()

    def showEvent(self, event: QShowEvent) -> None:
        self.setFocus()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._held_keys.clear()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = "" if event.modifiers() & _SHORTCUT_MODIFIERS else QKeySequence(event.key()).toString()
        action = self.pad.action_for(key, {*self._held_keys, key})
        if key == key_bindings.RESTART_KEY:
            self._restart()
        elif action is not None:
            self._held_keys.add(key)
            self._step(action)
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self._held_keys.discard(QKeySequence(event.key()).toString())

    def _step(self, action: Any) -> None:
        if game := self.game:
            step = game.scene.step
            self.workspace.run_and_refresh(lambda: game.act(action))
            if game.scene.step > step:
                self._animation.stop()
                self._animation.start()
            self._show_game()

    def _restart(self) -> None:
        if self.game:
            self.game.restart()
            self.setFocus()
            self._show_game()

    def _save_demonstration(self) -> None:
        if self.game:
            demonstrations.keep(self.game, self._training.demonstrations_dir, self._jobs)
            self.setFocus()

    def _show_game(self) -> None:
        if game := self.game:
            self._save_button.setVisible(game.universe.has_planner)
            self._save_button.setEnabled(game.scene.step > 0)
            self._axes_picker.set_axis_names(game.scene.axis_names)
            self._show_actions(game)
            self._show_rewards(game)
            self._show_status(game)
            self._show_scene()

    def _show_actions(self, game: ManualEpisode) -> None:
        if self._pad_key != (game.universe, self._axes_picker.axes):
            self._pad_key = game.universe, self._axes_picker.axes
            controls = key_bindings.play_controls(game.universe, self._axes_picker.axes)
            if controls != self.pad.controls:
                self.pad = ActionPad(controls)
                self.pad.action_chosen.connect(self._step)
                self._pad_area.setWidget(self.pad)
                restyle_all(self.pad, self.workspace.theme)
        self.pad.set_action_mask(game.action_mask)

    def _show_rewards(self, game: ManualEpisode) -> None:
        theme, total_magnitude = self.workspace.theme, sum(map(abs, game.reward_totals.values())) or 1
        bars = []
        for index, (name, title) in enumerate(zip(game.universe.reward_terms, term_titles(game.universe), strict=True)):
            columns = format_signed(game.last_rewards.get(name, 0)), format_signed(game.reward_totals[name])
            bars.append(
                TermBar(title, term_color(theme, index), abs(game.reward_totals[name]) / total_magnitude, columns)
            )
        self.terms.set_bars(bars, theme)
        self.return_label.setText(f"Return {format_signed(game.total_reward)}")

    def _show_status(self, game: ManualEpisode) -> None:
        scene, has_focus = (
            game.scene,
            self.hasFocus() or self.isAncestorOf(self.window().focusWidget() or self.window()),
        )
        if game.is_over:
            ending = f"Ended after {pluralise(scene.step, 'step')}: {scene.ending}."
            text, alert = (
                f"{ending} Press {key_bindings.RESTART_KEY} to play again.",
                "danger" if scene.died else "good",
            )
        elif game.message:
            text, alert = game.message, "warning"
        elif self.workspace.checker.report.universe is None:
            text, alert = "The pack has errors, so this is the world as it was before them.", "warning"
        elif has_focus:
            text, alert = "Each key takes one step; hold it to go on. Edits take effect at once.", ""
        else:
            text, alert = "Click the world to use the keys.", ""
        self.status.setText(text)
        set_style_property(self.status, "alert", alert)

    def _show_scene(self) -> None:
        if game := self.game:
            is_animating = self._animation.state() is QVariantAnimation.State.Running
            blend = self._animation.currentValue() if is_animating else 1.0
            self.view.set_frame(Frame(game.scene, game.previous, blend, tuple(game.trail), self._axes_picker.axes))
