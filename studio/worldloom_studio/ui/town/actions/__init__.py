"""A town's Actions tab, which edits its actions and its observation."""

from worldloom_studio.ui.town.actions.editor import TownActionsEditor

__all__ = ["TownActionsEditor"]
