"""The Meters tab: the meters, how they drain each other, and what kills."""

from worldloom_studio.editors.meters.tab import MetersEditor

__all__ = ["MetersEditor"]
