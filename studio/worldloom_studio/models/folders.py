"""Where the studio keeps what the user makes."""

import os
from pathlib import Path


def runs_folder() -> Path:
    return Path(os.environ.get("WORLDLOOM_RUNS") or Path.home() / "Worldloom" / "runs").expanduser().resolve()


def free_path(folder: Path, stem: str, suffix: str = "") -> Path:
    """A name to suggest that overwrites nothing."""
    path, number = folder / f"{stem}{suffix}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}{suffix}"
    return path
