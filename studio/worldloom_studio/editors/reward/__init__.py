"""The Reward tab."""

from worldloom_studio.editors.reward.editor import RewardEditor

__all__ = ["RewardEditor"]
