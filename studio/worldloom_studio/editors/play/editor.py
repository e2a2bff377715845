"""The Play tab: control the agent from the keyboard, and see the return and each reward term."""

from typing import Any

from PySide6.QtCore import Qt, QVariantAnimation
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, Label, column, row, set_look
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.parts import scrolling
from worldloom_studio.editors.play.pad import Pad
from worldloom_studio.models.document import Document
from worldloom_studio.models.play import demonstrations, keys
from worldloom_studio.models.play.game import Game
from worldloom_studio.models.reward.accounts import term_titles
from worldloom_studio.models.wording import counted, signed
from worldloom_studio.panels.axes_picker import AxesPicker
from worldloom_studio.panels.panel import Promise
from worldloom_studio.panels.scene_view import SceneView, explain_absent_world
from worldloom_studio.panels.term_bars import TermBar, TermBars, term_color
from worldloom_studio.render import Frame
from worldloom_studio.style import restyle_all

_GLIDE_MILLISECONDS = 110
_SIDE_WIDTH = 232
_CHORDS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier


class PlayEditor(Editor):
    title = "Play"
    stems = ()

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.game: Game | None = None
        self._played: Document | None = None
        self.pad = Pad([], [])
        self._padded: object = None
        self._held: set[str] = set()
        self._glide = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_GLIDE_MILLISECONDS)
        self._glide.valueChanged.connect(self._show_scene)

        self.view, self.score, self.news = SceneView(self.studio.viewpoint), Label(tone="name"), Label(tone="small")
        self.terms = TermBars("Reward by term", ("step", "total"), most=6)
        self.news.setWordWrap(True)
        self.news.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.news.setMinimumHeight(34)
        restart = Button("Restart", "restart")
        restart.setToolTip(f"Begin a new episode  ({keys.RESTART})")
        restart.clicked.connect(self._restart)
        self._keep = Button("Keep as demonstration", "school-outline")
        self._keep.setToolTip("Save the episode so far, for a network to imitate")
        self._keep.clicked.connect(self._keep_episode)
        self._axes_picker = AxesPicker()
        self._axes_picker.picked.connect(self._show_game)
        self._actions = scrolling(self.pad)
        self._actions.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

        side, content = QWidget(), QWidget()
        side.setFixedWidth(_SIDE_WIDTH)
        side.setLayout(layout := column(self.news, self.terms, 6, self._actions, self._axes_picker, self._keep, gap=4))
        layout.insertLayout(0, row(self.score, None, restart))
        content.setLayout(row(self.view, side, gap=14))
        self._promise = Promise(content, commands.show_problems)
        self.setLayout(column(self._promise))
        self.setAccessibleName("Play")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def refresh(self) -> None:
        universe = self.studio.checker.universe
        if universe is None or not self.studio.engine.succeeded:
            self.game = None
            explain_absent_world(self._promise, self.commands)
            return
        if self.game is None or self._played is not self.document:
            self.game, self._played = Game(universe), self.document
            self._show_game()
        elif universe is not self.game.universe:
            self.game.follow(universe)
            self._show_game()
        self._promise.keep()
        self._show_news(self.game)
        super().refresh()

    def show_pack(self, pack: Any) -> None:
        self._show_game()

    def showEvent(self, event: QShowEvent) -> None:
        self.setFocus()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._held.clear()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = "" if event.modifiers() & _CHORDS else QKeySequence(event.key()).toString()
        action = self.pad.action_for(key, {*self._held, key})
        if key == keys.RESTART:
            self._restart()
        elif action is not None:
            self._held.add(key)
            self._act(action)
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self._held.discard(QKeySequence(event.key()).toString())

    def _act(self, action: Any) -> None:
        if game := self.game:
            step = game.scene.step
            self.commands.perform(lambda: game.act(action))
            if game.scene.step > step:
                self._glide.stop()
                self._glide.start()
            self._show_game()

    def _restart(self) -> None:
        if self.game:
            self.game.restart()
            self.setFocus()
            self._show_game()

    def _keep_episode(self) -> None:
        if self.game:
            demonstrations.keep(self.game, self.studio.demonstrations, self.studio.errands)
            self.setFocus()

    def _show_game(self) -> None:
        if game := self.game:
            self._keep.setVisible(game.universe.has_planner)
            self._keep.setEnabled(game.scene.step > 0)
            self._axes_picker.show_space(game.scene.space)
            self._show_actions(game)
            self._show_rewards(game)
            self._show_news(game)
            self._show_scene()

    def _show_actions(self, game: Game) -> None:
        if self._padded != (game.universe, self._axes_picker.axes):
            self._padded = game.universe, self._axes_picker.axes
            controls = keys.choices(game.universe, self._axes_picker.axes), keys.levers(game.universe)
            if controls != (self.pad.choices, self.pad.levers):
                self.pad = Pad(*controls)
                self.pad.chosen.connect(self._act)
                self._actions.setWidget(self.pad)
                restyle_all(self.pad, self.studio.theme)
        self.pad.show_mask(game.allowed)

    def _show_rewards(self, game: Game) -> None:
        theme, whole = self.studio.theme, sum(map(abs, game.totals.values())) or 1
        bars = []
        for index, (name, title) in enumerate(zip(game.universe.reward_terms, term_titles(game.universe), strict=True)):
            figures = signed(game.paid.get(name, 0)), signed(game.totals[name])
            bars.append(TermBar(title, term_color(theme, index), abs(game.totals[name]) / whole, figures))
        self.terms.show_bars(bars, theme)
        self.score.setText(f"Return {signed(game.earned)}")

    def _show_news(self, game: Game) -> None:
        scene, has_keys = game.scene, self.hasFocus() or self.isAncestorOf(self.window().focusWidget() or self.window())
        if game.is_over:
            ending = f"Ended after {counted(scene.step, 'step')}: {scene.ending}."
            text, alert = f"{ending} Press {keys.RESTART} to play again.", "danger" if scene.died else "good"
        elif game.remark:
            text, alert = game.remark, "warning"
        elif self.studio.checker.report.universe is None:
            text, alert = "The pack has errors, so this is the world as it was before them.", "warning"
        elif has_keys:
            text, alert = "Each key takes one step; hold it to go on. Edits take effect at once.", ""
        else:
            text, alert = "Click the world to use the keys.", ""
        self.news.setText(text)
        set_look(self.news, "alert", alert)

    def _show_scene(self) -> None:
        if game := self.game:
            is_gliding = self._glide.state() is QVariantAnimation.State.Running
            blend = self._glide.currentValue() if is_gliding else 1.0
            self.view.show_frame(Frame(game.scene, game.previous, blend, tuple(game.trail), self._axes_picker.axes))
