"""The folders for runs and settings, and safe names for new files."""

import os
import re
from pathlib import Path

from typer import get_app_dir


def runs_folder() -> Path:
    return Path(os.environ.get("WORLDLOOM_RUNS") or Path.home() / "Worldloom" / "runs").expanduser().resolve()


def settings_folder() -> Path:
    return Path(os.environ.get("WORLDLOOM_SETTINGS") or get_app_dir("Worldloom")).expanduser()


def ensure_folder(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def abbreviate_home(path: Path) -> str:
    """Return the path as text, with ~ for the home folder."""
    home = Path.home().resolve()
    return str("~" / path.relative_to(home) if path.is_relative_to(home) else path)


def safe_stem(text: str) -> str:
    """Return the text as a file stem that is valid on any system."""
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:80]


def unique_path(folder: Path, stem: str, suffix: str = "") -> Path:
    """Return a path in `folder` that does not exist yet, numbering the stem if need be."""
    path, number = folder / f"{stem}{suffix}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}{suffix}"
    return path
