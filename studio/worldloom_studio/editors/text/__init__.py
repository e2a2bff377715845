"""The pack's files as text."""

from worldloom_studio.editors.text.tab import TextEditor, open_search

__all__ = ["TextEditor", "open_search"]
