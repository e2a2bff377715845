"""The Network tab."""

from worldloom_studio.editors.network.tab import NetworkEditor

__all__ = ["NetworkEditor"]
