"""Write several files atomically: a failure leaves all of them as they were, and a crash never leaves part of one."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path


def write_files(contents: Mapping[Path, bytes | None]) -> None:
    """Write each file, or remove it if its content is None. An OSError has the failing file as its `filename`."""
    with ExitStack() as cleanup:
        prepared: list[tuple[Path, Path | None, Path | None]] = []
        for path, content in contents.items():
            target = path if content is None else path.resolve()  # A link is written through, but removed itself.
            with _errors_naming(path):
                temp_dir = tempfile.TemporaryDirectory(dir=target.parent, prefix=".", ignore_cleanup_errors=True)
                prepared.append(
                    (target, *_backup_and_write_temp(target, content, Path(cleanup.enter_context(temp_dir))))
                )
        with ExitStack() as rollback:
            for target, old, new in prepared:
                with _errors_naming(target):
                    _replace_or_remove(new, target)
                rollback.callback(_replace_or_remove, old, target)
            rollback.pop_all()


def _backup_and_write_temp(target: Path, content: bytes | None, temp_dir: Path) -> tuple[Path | None, Path | None]:
    """Return a backup of the file and a temporary file with its new content. All disk space is claimed here, before
    anything changes."""
    old = None
    if target.exists():
        if not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "the file is read-only")
        old = Path(shutil.copy2(target, temp_dir / "old"))
    if content is None:
        return old, None
    with (new := temp_dir / "new").open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if old:
        shutil.copymode(old, new)
    return old, new


def _replace_or_remove(version: Path | None, target: Path) -> None:
    if version:
        version.replace(target)
    else:
        target.unlink(missing_ok=True)


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    """Re-raise an OSError with `path` as its `filename`."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
