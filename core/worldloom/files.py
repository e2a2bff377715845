"""Write files and folders whole or not at all, never through a link, and with a clear error if the disk fails."""

import os
import re
import secrets
import shutil
import socket
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from worldloom.errors import WorldloomError

RENAME_TIMEOUT_SECONDS = 5.0

_TEMPORARY_NAME = re.compile(r"\.worldloom-(?P<machine>[0-9a-f]{8})-(?P<process>\d{1,9})-[0-9a-f]{12}\.partial")
_JUNCTION_TAG = 0xA0000003
"""The reparse tag of a Windows junction, which is a link that `S_ISLNK` does not report."""


@contextmanager
def temporary_path_in(folder: Path) -> Iterator[Path]:
    """Yield an unused temporary path in `folder`, and afterwards remove whatever is still there.

    The name includes the process id, so a later call can remove what a killed process left behind.
    """
    remove_stale_temporaries(folder)
    temporary = folder / f".worldloom-{_host_id()}-{os.getpid()}-{secrets.token_hex(6)}.partial"
    try:
        yield temporary
    finally:
        with suppress(OSError):
            remove(temporary)


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write, and then move it to `path`. Readers see the whole file or none of it."""
    with temporary_path_in(path.parent) as temporary:
        yield temporary
        move(temporary, path)


def remove_stale_temporaries(folder: Path) -> None:
    """Remove the temporary files in `folder` that belong to dead processes of this machine."""
    with suppress(OSError):
        for path in folder.iterdir():
            if (match := _TEMPORARY_NAME.fullmatch(path.name)) and match["machine"] == _host_id():
                import psutil

                if not psutil.pid_exists(int(match["process"])):
                    remove(path)


def move(source: Path, target: Path) -> None:
    """Rename `source` over any file at `target`. Retries, since Windows refuses while a reader has either open."""
    deadline = time.monotonic() + RENAME_TIMEOUT_SECONDS
    while True:
        try:
            source.replace(target)
            return
        except PermissionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def remove(path: Path) -> None:
    """Remove a file, a folder with its contents, or a link but not what it points to. It need not exist."""
    if path.is_dir() and not is_link(path):
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def is_link(path: Path) -> bool:
    """Whether `path` is a symbolic link or a Windows junction."""
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION_TAG


def sync(file: Path) -> None:
    """Flush a file to the disk (fsync), so that its content survives a power cut."""
    with file.open("r+b") as opened:  # Windows syncs only files that are open for writing
        os.fsync(opened.fileno())


@contextmanager
def wrap_io_errors(action: str, *others: type[Exception]) -> Iterator[None]:
    """Report a failure of the disk, or of a library that uses it, as "cannot <action>: <reason>"."""
    failures: tuple[type[Exception], ...] = (OSError, *others)
    try:
        yield
    except failures as error:
        raise WorldloomError(f"cannot {action}: {getattr(error, 'strerror', None) or error}") from error


def _host_id() -> str:
    return f"{zlib.crc32(socket.gethostname().encode()):08x}"
