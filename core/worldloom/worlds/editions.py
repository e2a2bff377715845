"""Tell numba's cache when a kernel is out of date.

The cache watches only the kernel's own file, and the values that it closes over. So a kernel that calls into other
files closes over their edition.
"""

import hashlib
from os import PathLike
from pathlib import Path


def edition_of(*sources: str | PathLike[str]) -> bytes:
    """Changes with any of the files."""
    return hashlib.sha256(b"".join(source.read_bytes() for source in sorted(map(Path, sources)))).digest()[:8]
