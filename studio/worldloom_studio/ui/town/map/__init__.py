"""The Map tab, which edits a town's space, walls, starts and affordances."""

from worldloom_studio.ui.town.map.editor import MapEditor

__all__ = ["MapEditor"]
