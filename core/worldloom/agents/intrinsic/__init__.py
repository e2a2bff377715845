"""Intrinsic rewards for exploration: RND, ICM and count-based novelty."""

from worldloom.agents.intrinsic.bonus import ExplorationBonus

__all__ = ["ExplorationBonus"]
