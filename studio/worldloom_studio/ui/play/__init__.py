"""The Play tab, in which the user controls the agent."""

from worldloom_studio.ui.play.editor import PlayEditor

__all__ = ["PlayEditor"]
