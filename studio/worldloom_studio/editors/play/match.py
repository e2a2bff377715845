"""The Match tab: play a board game against the open run's agent, or against a bot."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, QVariantAnimation
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.universe.fit import misfits
from worldloom.universe.games.board import BoardGame
from worldloom.universe.kinds import BOARD
from worldloom.universe.schema.games import OPPONENTS
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, Label, Picker, column, row, set_look
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.parts import holder, remark
from worldloom_studio.editors.play.board_view import BoardView
from worldloom_studio.models.document import Document
from worldloom_studio.models.play.match import STRENGTHS, Agent, Match
from worldloom_studio.models.wording import compact, valued
from worldloom_studio.panels.panel import Promise
from worldloom_studio.panels.scene_view import explain_absent_world
from worldloom_studio.render import Frame
from worldloom_studio.render.board import player_title

AGENT = "agent"
_MOVE_MILLISECONDS = 320
_SIDE_WIDTH = 232
_USUAL_STRENGTH = 64


class MatchEditor(Editor):
    title = "Match"
    stems = ()

    @classmethod
    def is_offered(cls, document: Document) -> bool:
        return document.source.kind is BOARD

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.match: Match | None = None
        self._game: Universe | None = None
        self._choices: dict[str, Any] = {"rival": AGENT, "strength": _USUAL_STRENGTH, "weights": None, "begins": True}
        self._games = 0
        self._motion = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_MOVE_MILLISECONDS)
        self._motion.valueChanged.connect(self._show_board)

        self.view, self.verdict, self.news = BoardView(), Label(tone="name"), remark()
        self.news.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.view.chosen.connect(self._move)
        names = {"rival": "Opponent", "strength": "Strength", "weights": "Weights", "begins": "First move"}
        self.pickers = {key: Picker(name) for key, name in names.items()}
        self._form = QFormLayout(horizontalSpacing=12, verticalSpacing=6)
        for key, picker in self.pickers.items():
            self._form.addRow(Label(names[key], "muted"), picker)
            picker.picked.connect(lambda choice, key=key: self._choose(key, choice))
        self.shows_visits = QCheckBox("Show what it considered")
        self.shows_visits.setAccessibleName("Show what it considered")
        self.shows_visits.toggled.connect(self._show_board)
        again, self._back = Button("New game", "restart"), Button("Take back", "undo")
        again.clicked.connect(self._restart)
        self._back.clicked.connect(self._take_back)

        side = QWidget()
        side.setFixedWidth(_SIDE_WIDTH)
        side.setLayout(layout := column(self.verdict, self.shows_visits, self.news, gap=12))
        layout.insertLayout(1, self._form)
        layout.insertLayout(3, row(again, self._back, None))
        layout.setStretchFactor(self.news, 1)
        self._promise = Promise(holder(row(self.view, side, gap=14)), commands.show_problems)
        self.setLayout(column(self._promise))

    def showEvent(self, event: QShowEvent) -> None:
        self.view.setFocus()

    def refresh(self) -> None:
        game = self.studio.checker.universe
        if not isinstance(game, BoardGame) or not self.studio.engine.succeeded:
            self.match = None
            explain_absent_world(self._promise, self.commands)
            return
        self._promise.keep()
        rival = self._rival(game)
        is_same = self.match and self._game and self._game.hash == game.hash and _name(self.match.rival) == _name(rival)
        if not (self.match and is_same):
            self._game, self._games = game, self._games + 1
            self.match = Match(game, rival, self.studio.errands, begins=self._choices["begins"], seed=self._games)
        self.match.rival = rival
        if self._motion.state() is not QVariantAnimation.State.Running and self.match.poll():
            self._motion.start()
        self._show_choices(game, rival)
        self._show_news(self.match)
        self._show_board()

    def _agent(self, game: Universe) -> Agent | None:
        """Return the open run's agent as an opponent, or None if its network does not fit the current game."""
        snapshot = self.studio.snapshot
        if not (snapshot and snapshot.policy) or misfits(snapshot.lesson.world, game):
            return None
        return Agent(snapshot.policy, snapshot.run, self._choices["strength"], self._choices["weights"])

    def _rival(self, game: BoardGame) -> str | Agent:
        wanted = self._choices["rival"]
        return (wanted == AGENT and self._agent(game)) or (wanted if wanted in _bots(game) else game.rules.opponent)

    def _show_choices(self, game: BoardGame, rival: str | Agent) -> None:
        rivals = [*[AGENT] * bool(self._agent(game)), *_bots(game)]
        searches = isinstance(rival, Agent) and bool(rival.policy.simulations)
        self.pickers["rival"].offer({name: player_title(name) for name in rivals}, _name(rival))
        self.pickers["begins"].offer({True: "Yours", False: "Theirs"}, self._choices["begins"])
        strengths = {count: f"{name}: {count:,} simulations a move" for count, name in STRENGTHS.items()}
        self.pickers["strength"].offer(strengths, self._choices["strength"], STRENGTHS[self._choices["strength"]])
        self.shows_visits.setVisible(searches)
        self._form.setRowVisible(self.pickers["strength"], searches)
        self._form.setRowVisible(self.pickers["weights"], isinstance(rival, Agent))
        if isinstance(rival, Agent):
            with suppress(WorldloomError):
                kept = {each.steps: f"{compact(each.steps)} steps" for each in reversed(rival.run.checkpoints())}
                self._choices["weights"] = rival.checkpoint if rival.checkpoint in kept else None
                self.pickers["weights"].offer({None: "Newest", **kept}, self._choices["weights"])

    def _show_news(self, match: Match) -> None:
        waiting = "Your move" if match.is_users_turn else "It is thinking…"
        self.verdict.setText((match.scene.ending or waiting).capitalize())
        set_look(self.verdict, "alert", {1: "good", -1: "danger"}.get(match.result or 0, ""))
        self._back.setEnabled(match.can_take_back)
        if self.shows_visits.isChecked() and match.thought and (search := match.thought.deliberation):
            self.news.setText(f"It put its last move at {valued(search.tree.value())}, where +1 is a win.")
        elif self._game and not self._agent(self._game):
            self.news.setText("Click the board to move. Train an agent on this board, and you can play against it.")
        else:
            self.news.setText("Click the board to move, or use the arrows and Enter.")

    def _show_board(self) -> None:
        if not (match := self.match):
            return
        is_moving = self._motion.state() is QVariantAnimation.State.Running
        frame = Frame(match.scene, match.previous, self._motion.currentValue() if is_moving else 1.0, has_status=False)
        search = match.thought.deliberation if match.thought and match.is_users_turn else None
        if search and self.shows_visits.isChecked() and not is_moving:
            chosen = int(match.thought.choice) if match.thought else None
            frame = replace(frame, visits={action: n for action, n in search.visits().items() if action != chosen})
        self.view.show_position(frame, is_open=match.is_users_turn)

    def _move(self, action: int) -> None:
        if self.match and self.match.play(action):
            self._motion.stop()
            self._motion.start()
            self.refresh()

    def _choose(self, key: str, choice: object) -> None:
        """Set an option. Strength and weights take effect from the agent's next move."""
        self._choices[key] = choice
        if key == "begins":
            self.match = None
        self.refresh()

    def _restart(self) -> None:
        self.match = None
        self.refresh()
        self.view.setFocus()

    def _take_back(self) -> None:
        if self.match:
            self.match.take_back()
            self.refresh()


def _bots(game: BoardGame) -> list[str]:
    return [name for name in OPPONENTS if name != "perfect" or game.rules.can_be_solved]


def _name(rival: str | Agent) -> str:
    return rival if isinstance(rival, str) else AGENT
