"""Cache keys that tell numba when a compiled kernel is out of date.

numba's cache watches only the kernel's own file, and the values that it closes over. So a kernel that calls into other
files closes over a hash of their sources.
"""

import hashlib
from os import PathLike
from pathlib import Path


def edition_of(*sources: str | PathLike[str]) -> bytes:
    """Return a short hash of the files' contents."""
    return hashlib.sha256(b"".join(source.read_bytes() for source in sorted(map(Path, sources)))).digest()[:8]
