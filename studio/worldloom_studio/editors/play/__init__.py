"""Play: the user drives the agent."""

from worldloom_studio.editors.play.editor import PlayEditor

__all__ = ["PlayEditor"]
