"""The Match tab: play a game for two against the open run's agent, or against a bot."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, QVariantAnimation
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.universe.compatibility import find_incompatibilities
from worldloom_studio.models.formatting import format_compact, format_value, player_title
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.play.key_bindings import kind_keys
from worldloom_studio.models.play.match import STRENGTHS, AgentOpponent, Match
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render import Frame
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.play.match_view import MatchView
from worldloom_studio.ui.widgets.controls import Button, Label, Picker, hbox, set_style_property, vbox
from worldloom_studio.ui.widgets.editor_widgets import container, wrapped_label
from worldloom_studio.ui.widgets.panel import Placeholder
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.workspace.navigation import Navigation
from worldloom_studio.ui.world.world_view import show_world_placeholder

AGENT = "agent"
_MOVE_MILLISECONDS = 320
_SIDE_WIDTH = 232
_DEFAULT_SIMULATIONS = 64


class MatchEditor(Editor):
    """Play for any game for two that names it among its editors, and whose painter has `action_at`."""

    title = "Match"
    placement = "play"
    file_stems = ()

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
        self._engine, self._jobs, self._training = engine, jobs, training
        self.match: Match | None = None
        self._game: Universe | None = None
        self._options: dict[str, Any] = {
            "rival": AGENT,
            "strength": _DEFAULT_SIMULATIONS,
            "weights": None,
            "begins": True,
        }
        self._game_count = 0
        self._animation = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_MOVE_MILLISECONDS)
        self._animation.valueChanged.connect(self._show_board)

        self.view, self.headline, self.status = MatchView(), Label(tone="name"), wrapped_label()
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.view.action_picked.connect(self._play_move)
        names = {"rival": "Opponent", "strength": "Strength", "weights": "Weights", "begins": "First move"}
        self.pickers = {key: Picker(name) for key, name in names.items()}
        self._form = QFormLayout(horizontalSpacing=12, verticalSpacing=6)
        for key, picker in self.pickers.items():
            self._form.addRow(Label(names[key], "muted"), picker)
            picker.picked.connect(lambda choice, key=key: self._set_option(key, choice))
        self.shows_visits = QCheckBox("Show what it considered")
        self.shows_visits.setAccessibleName("Show what it considered")
        self.shows_visits.toggled.connect(self._show_board)
        new_game, self._undo_button = Button("New game", "restart"), Button("Take back", "undo")
        new_game.clicked.connect(self._restart)
        self._undo_button.clicked.connect(self._undo_move)

        side = QWidget()
        side.setFixedWidth(_SIDE_WIDTH)
        side.setLayout(layout := vbox(self.headline, self.shows_visits, self.status, spacing=12))
        layout.insertLayout(1, self._form)
        layout.insertLayout(3, hbox(new_game, self._undo_button, None))
        layout.setStretchFactor(self.status, 1)
        self._placeholder = Placeholder(container(hbox(self.view, side, spacing=14)), navigation.show_problems)
        self.setLayout(vbox(self._placeholder))

    def showEvent(self, event: QShowEvent) -> None:
        self.view.setFocus()

    def refresh(self) -> None:
        game = self.workspace.checker.universe
        if game is None or not self._engine.succeeded:
            self.match = None
            show_world_placeholder(self._placeholder, self._engine, self._training)
            return
        self._placeholder.show_content()
        if game.opponent not in game.opponents:
            raise WorldloomError(
                f"A match needs a game whose `opponent` is one of its `opponents`, unlike {game.name}."
            )
        opponent = self._opponent(game)
        is_same = (
            self.match
            and self._game
            and self._game.hash == game.hash
            and _opponent_name(self.match.opponent) == _opponent_name(opponent)
        )
        if not (self.match and is_same):
            self._game, self._game_count = game, self._game_count + 1
            self.view.keys = {key: action for action, key in kind_keys(game).items() if key}
            self.match = Match(game, opponent, self._jobs, user_first=self._options["begins"], seed=self._game_count)
        self.match.opponent = opponent
        if self._animation.state() is not QVariantAnimation.State.Running and self.match.poll():
            self._animation.start()
        self._show_options(game, opponent)
        self._show_status(self.match)
        self._show_board()

    def _agent(self, game: Universe) -> AgentOpponent | None:
        """Return the open run's agent as an opponent, or None if its network does not fit the current game."""
        snapshot = self._training.snapshot
        if not (snapshot and snapshot.policy) or find_incompatibilities(snapshot.active_stage.stage_universe, game):
            return None
        return AgentOpponent(snapshot.policy, snapshot.run, self._options["strength"], self._options["weights"])

    def _opponent(self, game: Universe) -> str | AgentOpponent:
        wanted = self._options["rival"]
        return (wanted == AGENT and self._agent(game)) or (wanted if wanted in game.opponents else game.opponent or "")

    def _show_options(self, game: Universe, opponent: str | AgentOpponent) -> None:
        opponents = [*[AGENT] * bool(self._agent(game)), *game.opponents]
        uses_search = isinstance(opponent, AgentOpponent) and bool(opponent.policy.simulations)
        self.pickers["rival"].set_choices({name: player_title(name) for name in opponents}, _opponent_name(opponent))
        self.pickers["begins"].set_choices({True: "Yours", False: "Theirs"}, self._options["begins"])
        strengths = {count: f"{name}: {count:,} simulations a move" for count, name in STRENGTHS.items()}
        self.pickers["strength"].set_choices(strengths, self._options["strength"], STRENGTHS[self._options["strength"]])
        self.shows_visits.setVisible(uses_search)
        self._form.setRowVisible(self.pickers["strength"], uses_search)
        self._form.setRowVisible(self.pickers["weights"], isinstance(opponent, AgentOpponent))
        if isinstance(opponent, AgentOpponent):
            with suppress(WorldloomError):
                checkpoints = {
                    checkpoint.steps: f"{format_compact(checkpoint.steps)} steps"
                    for checkpoint in reversed(opponent.run.checkpoints())
                }
                self._options["weights"] = opponent.checkpoint if opponent.checkpoint in checkpoints else None
                self.pickers["weights"].set_choices({None: "Newest", **checkpoints}, self._options["weights"])

    def _show_status(self, match: Match) -> None:
        turn_text = "Your move" if match.is_users_turn else "It is thinking…"
        self.headline.setText((match.scene.ending or turn_text).capitalize())
        set_style_property(self.headline, "alert", {1: "good", -1: "danger"}.get(match.result or 0, ""))
        self._undo_button.setEnabled(match.can_undo)
        if self.shows_visits.isChecked() and match.agent_output and (search := match.agent_output.tree_report):
            self.status.setText(f"It put its last move at {format_value(search.tree.value())}, where +1 is a win.")
        elif self._game and not self._agent(self._game):
            self.status.setText("Click the board to move. Train an agent on this game, and you can play against it.")
        else:
            self.status.setText("Click the board to move, or use the arrows and Enter.")

    def _show_board(self) -> None:
        if not (match := self.match):
            return
        is_animating = self._animation.state() is QVariantAnimation.State.Running
        frame = Frame(
            match.scene,
            match.previous,
            self._animation.currentValue() if is_animating else 1.0,
            has_status=False,
            players=match.players,
        )
        search = match.agent_output.tree_report if match.agent_output and match.is_users_turn else None
        if search and self.shows_visits.isChecked() and not is_animating:
            chosen = int(match.agent_output.choice) if match.agent_output else None
            frame = replace(
                frame, visits={action: n for action, n in search.root_visit_counts().items() if action != chosen}
            )
        self.view.set_position(frame, match.legal_moves if match.is_users_turn else ())

    def _play_move(self, action: int) -> None:
        if self.match and self.match.play(action):
            self._animation.stop()
            self._animation.start()
            self.refresh()

    def _set_option(self, key: str, choice: object) -> None:
        """Set an option. Strength and weights take effect from the agent's next move."""
        self._options[key] = choice
        if key == "begins":
            self.match = None
        self.refresh()

    def _restart(self) -> None:
        self.match = None
        self.refresh()
        self.view.setFocus()

    def _undo_move(self) -> None:
        if self.match:
            self.match.undo()
            self.refresh()


def _opponent_name(opponent: str | AgentOpponent) -> str:
    return opponent if isinstance(opponent, str) else AGENT
