"""A town's Actions tab, which edits its actions and its observation."""

from worldloom_studio.editors.actions.tab import ActionsEditor

__all__ = ["ActionsEditor"]
