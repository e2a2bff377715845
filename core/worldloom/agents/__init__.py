"""The learners (PPO, DQN, AlphaZero and MuZero), with their networks, buffers and losses."""

from worldloom.agents.dqn.learner import DQN
from worldloom.agents.learner import Learner, Transition
from worldloom.agents.muzero.variants import MUZERO_LEARNERS
from worldloom.agents.policy import Actor, Policy, RandomPolicy
from worldloom.agents.ppo.learner import PPO

__all__ = ["LEARNERS", "Actor", "Learner", "Policy", "RandomPolicy", "Transition"]

LEARNERS: dict[str, type[Learner]] = {"ppo": PPO, "dqn": DQN, **MUZERO_LEARNERS}
