"""The YAML text editor for the pack's files."""

from worldloom_studio.editors.text.tab import TextEditor, open_search

__all__ = ["TextEditor", "open_search"]
