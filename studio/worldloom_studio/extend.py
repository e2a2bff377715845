"""All that a plug-in's painter and editors import from the studio. Each name is imported on first use."""

from pkgutil import resolve_name
from typing import Any

_MODULES = {
    "CENTER": "render.canvas",
    "LEFT": "render.canvas",
    "RIGHT": "render.canvas",
    "Canvas": "render.canvas",
    "Frame": "render.frame",
    "Theme": "theme",
    "WorldPainter": "render.world_painter",
    "Document": "models.workspace.document",
    "Workspace": "models.workspace.workspace",
    "EditCommands": "ui.workspace.edit_commands",
    "Editor": "ui.design.editor",
    "MatchEditor": "ui.play.match_editor",
    "SchemaForm": "ui.forms.form",
    "WorldView": "ui.world.world_view",
}

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"worldloom_studio.{_MODULES[name]}:{name}")
