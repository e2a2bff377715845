"""The pack's files as text."""

from worldloom_studio.editors.text.tab import TextEditor

__all__ = ["TextEditor"]
