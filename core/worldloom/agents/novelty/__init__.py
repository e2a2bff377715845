"""Rewards for reaching what is new."""

from worldloom.agents.novelty.reward import NoveltyReward

__all__ = ["NoveltyReward"]
