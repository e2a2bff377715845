"""The Actions tab."""

from worldloom_studio.editors.actions.tab import ActionsEditor

__all__ = ["ActionsEditor"]
