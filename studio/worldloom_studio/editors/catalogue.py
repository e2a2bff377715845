"""The tabs of the Design perspective, in order."""

from worldloom_studio.editors.editor import Editor

EDITORS: tuple[type[Editor], ...] = ()
