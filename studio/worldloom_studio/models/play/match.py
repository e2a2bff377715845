"""A game on a board between the user and a bot, or the open run's agent."""

from collections.abc import Generator
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from worldloom.runs import Run
from worldloom.universe import Universe
from worldloom.worlds import Scene, open_world
from worldloom.worlds.protocol import State
from worldloom.worlds.scene import BoardStage
from worldloom_studio.models.errands import Errands
from worldloom_studio.models.job import Job

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Thought
    from worldloom.training import Policy

STRENGTHS = {0: "Instinct", 8: "Quick", 64: "Careful", 256: "Strong", 1024: "Strongest"}
"""The label of each strength of agent, by its simulations a move."""


@dataclass(frozen=True)
class Agent:
    policy: "Policy"
    """The run's newest policy, which plays unless `checkpoint` is set."""
    run: Run
    simulations: int
    checkpoint: int | None = None


class Match:
    """One game against an opponent. A bot answers at once; an agent searches on a thread, and `poll` makes its move."""

    scene: Scene

    def __init__(self, game: Universe, rival: str | Agent, errands: Errands, *, begins: bool, seed: int = 0) -> None:
        self.rival, self._errands, self._seat = rival, errands, 1 if begins else 2
        self._world = open_world(game.against(rival if isinstance(rival, str) else None), seed=seed)
        self._world.reset(options={"seat": "first" if begins else "second"})
        self.thought: Thought | None = None
        """The network's output and search for the agent's last move."""
        self._turns: list[State] = []
        """The world's state before each of the user's moves."""
        self._thinking: Job[Thought] | None = None
        self._look()

    @property
    def board(self) -> BoardStage:
        assert isinstance(self.scene.stage, BoardStage)
        return self.scene.stage

    @property
    def is_users_turn(self) -> bool:
        return self.scene.ending is None and self.board.mover == self._seat

    @property
    def result(self) -> int | None:
        """The result for the user: 1, 0 or -1. None until the game is over."""
        if self.scene.ending is None:
            return None
        return (1 if self.board.cells[self.board.line[0]] == self._seat else -1) if self.board.line else 0

    @property
    def can_take_back(self) -> bool:
        return bool(self._turns)

    def play(self, action: int) -> bool:
        """Make the user's move if it is legal now, and return whether it was."""
        if not (self.is_users_turn and self._world.action_masks[0, action]):
            return False
        self._turns.append(self._world.get_state())
        self._step(action)
        return True

    def take_back(self) -> None:
        """Undo the user's last move, and any answer to it."""
        if self._turns:
            self._world.set_state(self._turns.pop())
            self.thought = None
            self._look()

    def poll(self) -> bool:
        """Make the agent's move if it is ready, and return whether it was."""
        job = self._thinking
        if not (job and job.done and job.latest):
            return False
        self.thought = job.latest
        self._step(int(job.latest.choice))
        return True

    def _step(self, action: int) -> None:
        before = self.scene
        self._world.step(np.array([action]))
        self._look(before)

    def _look(self, previous: Scene | None = None) -> None:
        scene, name = self._world.scene(), self.rival if isinstance(self.rival, str) else "agent"
        assert isinstance(scene.stage, BoardStage)
        players = ("you", name) if self._seat == 1 else (name, "you")
        self.previous, self.scene, self._thinking = (
            previous,
            replace(scene, stage=replace(scene.stage, players=players)),
            None,
        )
        if (result := self.result) is not None:
            self.scene = replace(self.scene, ending=("drawn", "you won", "you lost")[result], died=result < 0)
        elif isinstance(self.rival, Agent) and not self.is_users_turn:
            self._thinking = self._errands.add(Job(_think(self.rival, self._world.universe, self._world.get_state())))


def _think(agent: Agent, game: Universe, state: State) -> Generator["Thought", None, None]:
    from worldloom.analysis.episodes import Moment
    from worldloom.training import load_policy

    policy = copy(agent.policy) if agent.checkpoint is None else load_policy(agent.run, agent.checkpoint)
    policy.simulations = agent.simulations if policy.simulations else 0
    world = open_world(game)
    world.set_state(state)
    yield Moment.of(world, policy).thought
