"""The user's preferences, which are stored from one start to the next."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from worldloom_studio.models.workspace.atomic_write import write_files

_MAX_RECENT_PACKS = 8


class _StoredModel(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64", defer_build=True)


class DockLayout(_StoredModel):
    panels: tuple[str, ...]
    """The panels that were arranged. The layout is not applied to a perspective that has other panels."""
    state: bytes


class Preferences(_StoredModel):
    format: Literal[1] = 1
    theme: str = "dark"
    geometry: bytes = b""
    perspective: str = "Train"
    layouts: dict[str, DockLayout] = {}
    """The dock layout of each perspective that the user rearranged."""
    recent_packs: tuple[Path, ...] = ()
    """The recently opened packs, newest first."""
    examines_by_itself: bool = True
    """Whether the doctor works without being asked."""


class PreferenceStore:
    """Reads and writes the preferences. With no file, or one that cannot be used, they last as long as the window."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self.preferences = Preferences()
        self._read()

    def update(self, **changes: Any) -> None:
        """Change and save some preferences, keeping whatever else another window has stored meanwhile."""
        self._read()
        self.preferences = self.preferences.model_copy(update=changes)
        if self._file:
            with suppress(OSError, ValueError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                write_files({self._file: self.preferences.model_dump_json(indent=2).encode()})

    def add_recent_pack(self, folder: Path) -> None:
        self._read()
        self.update(recent_packs=tuple(dict.fromkeys([folder, *self.preferences.recent_packs]))[:_MAX_RECENT_PACKS])

    def _read(self) -> None:
        if self._file:
            with suppress(OSError, ValidationError):
                self.preferences = Preferences.model_validate_json(self._file.read_bytes())
