"""A game for two between the user and a bot, or the open run's agent."""

from collections.abc import Generator
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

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


class Match:
    """One game against an opponent. A bot answers at once; an agent searches on a thread, and `poll` makes its move."""

    scene: Scene

    def __init__(
        self, game: Universe, opponent: str | AgentOpponent, jobs: JobManager, *, user_first: bool, seed: int = 0
    ) -> None:
        self.opponent, self._jobs, self._user_first = opponent, jobs, user_first
        self._world = open_world(game.against(opponent if isinstance(opponent, str) else None), seed=seed)
        self._world.reset(options={"seat": "first" if user_first else "second"})
        self.agent_output: NetworkOutput | None = None
        """The network's output and search for the agent's last move."""
        self._undo_states: list[WorldState] = []
        """The world's state before each of the user's moves."""
        self._move_job: Job[NetworkOutput] | None = None
        self.result: int | None = None
        """The result for the user: 1, 0 or -1. None until the game is over."""
        self._is_agents_turn = isinstance(opponent, AgentOpponent) and not user_first
        self._refresh()

    @property
    def is_users_turn(self) -> bool:
        return self.result is None and not self._is_agents_turn

    @property
    def players(self) -> tuple[str, str]:
        """The names of the first and the second player."""
        name = self.opponent if isinstance(self.opponent, str) else "agent"
        return ("you", name) if self._user_first else (name, "you")

    @property
    def legal_moves(self) -> list[int]:
        return np.flatnonzero(self._world.action_masks[0]).tolist()

    @property
    def can_undo(self) -> bool:
        return bool(self._undo_states)

    def play(self, action: int) -> bool:
        """Make the user's move if it is legal now, and return whether it was."""
        if not (self.is_users_turn and action in self.legal_moves):
            return False
        self._undo_states.append(self._world.get_state())
        self._step(action)
        return True

    def undo(self) -> None:
        """Undo the user's last move, and any answer to it."""
        if self._undo_states:
            self._world.set_state(self._undo_states.pop())
            self.agent_output, self.result, self._is_agents_turn = None, None, False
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
        outcome = self._world.step(np.array([action]))
        if outcome.terminated[0] or outcome.truncated[0]:
            self.result = int(np.sign(outcome.rewards[0])) * (-1 if self._is_agents_turn else 1)
        self._is_agents_turn = isinstance(self.opponent, AgentOpponent) and not self._is_agents_turn
        self._refresh(self.scene)

    def _refresh(self, previous: Scene | None = None) -> None:
        self.previous, self.scene, self._move_job = previous, self._world.scene(), None
        if (result := self.result) is not None:
            self.scene = replace(self.scene, ending=("drawn", "you won", "you lost")[result], died=result < 0)
        elif isinstance(self.opponent, AgentOpponent) and self._is_agents_turn:
            move = _agent_move(self.opponent, self._world.universe, self._world.get_state())
            self._move_job = self._jobs.add(Job(move))


def _agent_move(agent: AgentOpponent, game: Universe, state: WorldState) -> Generator["NetworkOutput", None, None]:
    from worldloom.analysis.episodes import Moment
    from worldloom.training import load_policy

    policy = copy(agent.policy) if agent.checkpoint is None else load_policy(agent.run, agent.checkpoint)
    policy.simulations = agent.simulations if policy.simulations else 0
    world = open_world(game)
    world.set_state(state)
    yield Moment.of(world, policy).thought
