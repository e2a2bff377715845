"""The YAML text editor for the pack's files."""

from worldloom_studio.ui.design.text.editor import TextEditor, open_find_bar

__all__ = ["TextEditor", "open_find_bar"]
