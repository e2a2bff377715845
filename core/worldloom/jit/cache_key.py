"""Cache keys that tell numba when a compiled kernel is out of date.

numba's cache watches only the kernel's own file, and the values that it closes over. So each kernel closes over a
hash of its module and of all that this imports from Worldloom.
"""

import hashlib
import re
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (worldloom[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def source_hash(module: str) -> bytes:
    """Return a short hash of a module's source and of every source that it imports. Nothing is imported."""
    return hashlib.sha256(b"".join(_read(file) for file in sorted(imported_sources(module)))).digest()[:8]


def imported_sources(module: str) -> set[Path]:
    """Return the module's file, and those that its top-level imports of Worldloom reach, directly or not."""
    found, pending = set[Path](), {_file_of(module)}
    while pending:
        if file := pending.pop():
            found.add(file)
            pending |= _direct_imports(file) - found
    return found


@cache
def _direct_imports(file: Path) -> set[Path | None]:
    return {
        _file_of(f"{module.decode()}.{name.split()[0]}") or _file_of(module.decode())
        for module, names in _IMPORT.findall(_read(file))
        for name in names.decode().strip("()").split(",")
        if name.strip()
    }


@cache
def _file_of(module: str) -> Path | None:
    path = _ROOT.joinpath(*module.split("."))
    return next(filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py")), None)


_read = cache(Path.read_bytes)
