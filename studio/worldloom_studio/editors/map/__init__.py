"""The Map tab: the space, and what stands in it."""

from worldloom_studio.editors.map.editor import MapEditor

__all__ = ["MapEditor"]
