"""The tabs of the Design perspective, in order."""

from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.text import TextEditor

EDITORS: tuple[type[Editor], ...] = (TextEditor,)
