"""The Network tab."""

from worldloom_studio.ui.design.network.editor import NetworkEditor

__all__ = ["NetworkEditor"]
