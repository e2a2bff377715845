"""What the studio remembers from one start to the next."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from worldloom_studio.models.atomic import write_files

_MOST_RECENT = 8


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64", defer_build=True)


class Layout(_Record):
    panels: tuple[str, ...]
    """It is not applied to a perspective that has others."""
    state: bytes


class Preferences(_Record):
    format: Literal[1] = 1
    theme: str = "dark"
    geometry: bytes = b""
    perspective: str = "Train"
    layouts: dict[str, Layout] = {}
    """Of the perspectives that the user rearranged."""
    recent_packs: tuple[Path, ...] = ()
    """Newest first."""
    examines_by_itself: bool = True
    """Whether the doctor works without being asked."""


class Memory:
    """With no file, it lasts as long as the window. A file that cannot be read or written costs only the memory."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self.preferences = Preferences()
        self._read()

    def remember(self, **changes: Any) -> None:
        """Whatever else another window has stored meanwhile is kept."""
        self._read()
        self.preferences = self.preferences.model_copy(update=changes)
        if self._file:
            with suppress(OSError, ValueError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                write_files({self._file: self.preferences.model_dump_json(indent=2).encode()})

    def note_pack(self, folder: Path) -> None:
        self._read()
        self.remember(recent_packs=tuple(dict.fromkeys([folder, *self.preferences.recent_packs]))[:_MOST_RECENT])

    def _read(self) -> None:
        if self._file:
            with suppress(OSError, ValidationError):
                self.preferences = Preferences.model_validate_json(self._file.read_bytes())
