"""Read and write demonstrations: episodes for a network to imitate, each in one safetensors file.

A demonstration holds a starting state and actions, and no observations, so it serves any pack that has the same town.
The text of the pack that it was played in comes with it, to say what its numbers mean.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.files import atomic_write, sync, wrap_io_errors
from worldloom.migrations import FORMAT
from worldloom.runs.storage.state_io import Arrays, read_tree, write_tree
from worldloom.runs.storage.versioned_json import refuse_if_newer
from worldloom.universe import PackSource
from worldloom.universe.storage.migrations import migrate_pack

DEMONSTRATION_SUFFIX = ".demonstration"


@dataclass(frozen=True, eq=False)
class Demonstration:
    name: str
    pack: PackSource
    start: Arrays
    """The state of a batch of one world at the start of the episode."""
    actions: NDArray[Any]

    def write(self, file: Path) -> None:
        files = {name: np.frombuffer(content, np.uint8) for name, content in self.pack.files.items()}
        tree = {"format": FORMAT, "name": self.name, "pack": self.pack.name, "files": files, "start": self.start}
        with wrap_io_errors(f"save a demonstration in {file.parent}"):
            file.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(file) as draft:
                write_tree(draft, tree | {"actions": self.actions})
                sync(draft)

    @classmethod
    def read(cls, file: Path) -> "Demonstration":
        tree = read_tree(file)
        try:
            refuse_if_newer(file, tree["format"])
            files = {name: content.tobytes() for name, content in tree["files"].items()}
            start = {name: np.asarray(array) for name, array in tree["start"].items()}
            pack = migrate_pack(PackSource(str(tree["pack"]), file, files, run_format=tree["format"]))
            return cls(str(tree["name"]), pack, start, tree["actions"].astype(np.int64, casting="safe").reshape(-1))
        except (KeyError, TypeError, AttributeError) as error:
            raise WorldloomError(f"{file} is not a demonstration") from error


def demonstration_files(folder: Path) -> list[Path]:
    """Return the demonstration files in a folder, in the order of their numbers."""
    with wrap_io_errors(f"look in {folder}"):
        return sorted(folder.glob(f"*{DEMONSTRATION_SUFFIX}"), key=lambda file: (len(file.name), file.name))


def read_demonstrations(
    folder: str | PathLike[str], on_unreadable: Callable[[WorldloomError], object]
) -> Iterator[Demonstration]:
    for file in demonstration_files(Path(folder)):
        try:
            yield Demonstration.read(file)
        except WorldloomError as error:
            on_unreadable(error)
