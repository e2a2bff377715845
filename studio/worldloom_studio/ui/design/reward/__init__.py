"""The Reward tab."""

from worldloom_studio.ui.design.reward.editor import RewardEditor

__all__ = ["RewardEditor"]
