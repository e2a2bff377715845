"""Save and load a state tree (nested dicts of arrays and JSON values) as one safetensors file with a checksum.

Arrays go under their paths, such as `learner/replay/rewards`. The rest of the tree is JSON in the file's metadata.
"""

import json
import zlib
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from worldloom.errors import WorldloomError
from worldloom.files import wrap_io_errors

StateTree = dict[str, Any]
Arrays = dict[str, NDArray[Any]]


def write_tree(file: Path, tree: StateTree) -> None:
    arrays: Arrays = {}

    def strip(branch: StateTree, prefix: str) -> StateTree:
        rest = {}
        for key, value in branch.items():
            if isinstance(value, np.ndarray):
                arrays[prefix + key] = np.asarray(value, order="C")
            else:
                rest[key] = strip(value, f"{prefix}{key}/") if isinstance(value, dict) else value
        return rest

    tree_json = json.dumps(strip(tree, ""), default=np.generic.item)
    try:
        save_file(arrays, file, {"tree": tree_json, "crc32": _checksum(tree_json, arrays)})
    except SafetensorError as error:
        raise OSError(str(error)) from error


def read_tree(file: Path) -> StateTree:
    if not file.is_file():
        raise WorldloomError(f"{file} is missing")
    try:
        with wrap_io_errors(f"read {file}"), safe_open(file, "numpy") as opened:
            metadata, arrays = opened.metadata(), {name: opened.get_tensor(name) for name in opened.offset_keys()}
        if metadata["crc32"] != _checksum(metadata["tree"], arrays):
            raise ValueError("the checksum differs")
        tree: StateTree = json.loads(metadata["tree"])
        for name, array in arrays.items():
            *branches, leaf = name.split("/")
            reduce(getitem, branches, tree)[leaf] = array
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise WorldloomError(f"{file} is damaged") from error
    return tree


def _checksum(tree_json: str, arrays: Arrays) -> str:
    checksum = zlib.crc32(tree_json.encode())
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name} {array.dtype.name} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.reshape(-1).view(np.uint8).data, checksum)
    return str(checksum)
