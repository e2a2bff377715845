"""A game on a board between the user and a bot, or the open run's agent."""

from collections.abc import Generator
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from worldloom.kinds.board.scene import BoardScene
from worldloom.runs import Run
from worldloom.universe import Universe
from worldloom.worlds import Scene, open_world
from worldloom.worlds.protocol import WorldState
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager

if TYPE_CHECKING:
    from worldloom.analysis.episodes import NetworkOutput
    from worldloom.training import Policy

STRENGTHS = {0: "Instinct", 8: "Quick", 64: "Careful", 256: "Strong", 1024: "Strongest"}
"""The label of each strength of agent, by its simulations a move."""


@dataclass(frozen=True)
class AgentOpponent:
    policy: "Policy"
    """The run's newest policy, which plays unless `checkpoint` is set."""
    run: Run
    simulations: int
    checkpoint: int | None = None


class BoardMatch:
    """One game against an opponent. A bot answers at once; an agent searches on a thread, and `poll` makes its move."""

    scene: Scene

    def __init__(
        self, game: Universe, opponent: str | AgentOpponent, jobs: JobManager, *, user_first: bool, seed: int = 0
    ) -> None:
        self.opponent, self._jobs, self._seat = opponent, jobs, 1 if user_first else 2
        self._world = open_world(game.against(opponent if isinstance(opponent, str) else None), seed=seed)
        self._world.reset(options={"seat": "first" if user_first else "second"})
        self.agent_output: NetworkOutput | None = None
        """The network's output and search for the agent's last move."""
        self._undo_states: list[WorldState] = []
        """The world's state before each of the user's moves."""
        self._move_job: Job[NetworkOutput] | None = None
        self._refresh()

    @property
    def board(self) -> BoardScene:
        assert isinstance(self.scene.stage, BoardScene)
        return self.scene.stage

    @property
    def is_users_turn(self) -> bool:
        return self.scene.ending is None and self.board.player_to_move == self._seat

    @property
    def result(self) -> int | None:
        """The result for the user: 1, 0 or -1. None until the game is over."""
        if self.scene.ending is None:
            return None
        return (
            (1 if self.board.cells[self.board.winning_line[0]] == self._seat else -1) if self.board.winning_line else 0
        )

    @property
    def can_undo(self) -> bool:
        return bool(self._undo_states)

    def play(self, action: int) -> bool:
        """Make the user's move if it is legal now, and return whether it was."""
        if not (self.is_users_turn and self._world.action_masks[0, action]):
            return False
        self._undo_states.append(self._world.get_state())
        self._step(action)
        return True

    def undo(self) -> None:
        """Undo the user's last move, and any answer to it."""
        if self._undo_states:
            self._world.set_state(self._undo_states.pop())
            self.agent_output = None
            self._refresh()

    def poll(self) -> bool:
        """Make the agent's move if it is ready, and return whether it was."""
        job = self._move_job
        if not (job and job.done and job.latest):
            return False
        self.agent_output = job.latest
        self._step(int(job.latest.choice))
        return True

    def _step(self, action: int) -> None:
        before = self.scene
        self._world.step(np.array([action]))
        self._refresh(before)

    def _refresh(self, previous: Scene | None = None) -> None:
        scene, name = self._world.scene(), self.opponent if isinstance(self.opponent, str) else "agent"
        assert isinstance(scene.stage, BoardScene)
        players = ("you", name) if self._seat == 1 else (name, "you")
        self.previous, self.scene, self._move_job = (
            previous,
            replace(scene, stage=replace(scene.stage, players=players)),
            None,
        )
        if (result := self.result) is not None:
            self.scene = replace(self.scene, ending=("drawn", "you won", "you lost")[result], died=result < 0)
        elif isinstance(self.opponent, AgentOpponent) and not self.is_users_turn:
            self._move_job = self._jobs.add(
                Job(_agent_move(self.opponent, self._world.universe, self._world.get_state()))
            )


def _agent_move(agent: AgentOpponent, game: Universe, state: WorldState) -> Generator["NetworkOutput", None, None]:
    from worldloom.analysis.episodes import Moment
    from worldloom.training import load_policy

    policy = copy(agent.policy) if agent.checkpoint is None else load_policy(agent.run, agent.checkpoint)
    policy.simulations = agent.simulations if policy.simulations else 0
    world = open_world(game)
    world.set_state(state)
    yield Moment.of(world, policy).thought
