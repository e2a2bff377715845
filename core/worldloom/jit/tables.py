"""Tables, the structured NumPy arrays that kernels read and write. This module does not import numba."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Table = NDArray[Any]

f4, i8, flag = np.float32, np.int64, np.bool_


def row_dtype(**fields: type) -> np.dtype[Any]:
    """Return a record dtype for a table, whose fields read as attributes in numba and in plain Python alike."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def make_table(dtype: np.dtype[Any], rows: list[dict[str, Any]]) -> Table:
    """Build a structured array from one dict for each row. Fields that a row leaves out are 0."""
    names = dtype.names or ()
    return np.array([tuple(entry.get(name, 0) for name in names) for entry in rows], dtype)
