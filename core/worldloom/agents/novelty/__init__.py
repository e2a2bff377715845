"""Intrinsic rewards for exploration: RND, ICM and count-based novelty."""

from worldloom.agents.novelty.reward import NoveltyReward

__all__ = ["NoveltyReward"]
