"""The tabs of the Design perspective, in order."""

from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.map import MapEditor
from worldloom_studio.editors.meters import MetersEditor
from worldloom_studio.editors.text import TextEditor

EDITORS: tuple[type[Editor], ...] = (MapEditor, MetersEditor, TextEditor)
