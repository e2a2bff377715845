"""The Meters tab: the meters, how they drain each other, and what kills."""

from worldloom_studio.ui.town.meters.editor import MetersEditor

__all__ = ["MetersEditor"]
