"""What really happened in an episode of a world whose state cannot be copied.

Such a world is brought back to a moment by taking the same actions from the same seed. A trace tells whether that
led to the same episode, and stands in for it where it did not.
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.worlds.protocol import Flags, Floats
from worldloom.worlds.scene import Picture

RUNNING = -1
"""In place of an ending."""

_MOST_PIXELS = 2**26
_FORMS = {
    **dict.fromkeys(("seed", "endings"), ("i", 1)),
    **dict.fromkeys(("rewards", "scores"), ("f", 1)),
    "inputs": ("f", 2),
    "masks": ("b", 2),
    "picture_sizes": ("i", 2),
    "pictures": ("u", 1),
}
"""The kind of type and the number of axes of each stored array."""


class NotRepeated(WorldloomError):
    """The same seed and actions led to another episode, so a saved one cannot go on."""


@dataclass(slots=True)
class Frame:
    """One moment of an episode. What is None is not known, or was dropped for its size."""

    inputs: Floats | None
    mask: Flags | None
    reward: float | None
    score: float | None
    """The sum of the rewards so far."""
    ending: int = RUNNING
    picture: Picture | None = None

    @property
    def size(self) -> int:
        """In bytes, of the parts that may be large."""
        return (0 if self.inputs is None else self.inputs.nbytes) + (len(self.picture.packed) if self.picture else 0)


@dataclass(frozen=True)
class Trace:
    seed: int
    actions: NDArray[np.float32]
    """All since the reset: indices [T], or rows of numbers [T, A]."""
    frames: list[Frame]
    """Of consecutive moments, the last of which follows the last action."""

    @property
    def first(self) -> int:
        """The step of the first frame."""
        return len(self.actions) + 1 - len(self.frames)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Inputs are those of the last so many frames. A picture has a row of its width, height and bytes."""
        frames = self.frames
        pictures = [frame.picture or Picture(0, 0, b"") for frame in frames]
        return {
            "seed": np.array([self.seed], np.int64),
            "actions": np.array(self.actions),
            "inputs": np.array([frame.inputs for frame in frames if frame.inputs is not None], np.float32),
            "masks": np.array([frame.mask for frame in frames], bool),
            "rewards": np.array([frame.reward for frame in frames], np.float64),
            "scores": np.array([frame.score for frame in frames], np.float64),
            "endings": np.array([frame.ending for frame in frames], np.int64),
            "picture_sizes": np.array([(one.width, one.height, len(one.packed)) for one in pictures], np.int64),
            "pictures": np.frombuffer(bytearray().join(one.packed for one in pictures), np.uint8),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        """Raises ValueError, TypeError or LookupError if they are damaged."""
        if any((arrays[name].dtype.kind, arrays[name].ndim) != form for name, form in _FORMS.items()):
            raise ValueError("an array has another type or other axes")
        inputs = [*[None] * (len(arrays["rewards"]) - len(arrays["inputs"])), *arrays["inputs"]]
        numbers = (arrays[name].tolist() for name in ("rewards", "scores", "endings"))
        pictures = _pictures(arrays["picture_sizes"], arrays["pictures"].tobytes())
        frames = [Frame(*parts) for parts in zip(inputs, arrays["masks"], *numbers, pictures, strict=True)]
        trace = cls(int(arrays["seed"][0]), arrays["actions"], frames)
        if trace.first < 0 or frames[-1].inputs is None:
            raise ValueError("the frames do not fit the actions")
        return trace


@runtime_checkable
class Traced(Protocol):
    """A batch of worlds that keeps a trace of the first."""

    def trace(self, *, finished: bool = False) -> Trace:
        """Of the first world's present episode, or of the last that it finished."""

    def film(self) -> None:
        """Keep the pictures of the first world's next whole episode too, if they could not be drawn again."""

    def retrace(self, trace: Trace, first: int = 0) -> Iterator[bool]:
        """Put a lone world at each moment of a trace from step `first`, and yield whether it could go on from there."""


def _pictures(sizes: NDArray[np.int64], packed: bytes) -> Iterator[Picture | None]:
    offset = 0
    for width, height, length in sizes.tolist():
        picture = Picture(width, height, packed[offset : (offset := offset + length)])
        if length and not _is_whole(picture):
            raise ValueError("a picture is damaged")
        yield picture if length else None


def _is_whole(picture: Picture) -> bool:
    pixels, reader = picture.width * picture.height, zlib.decompressobj()
    if picture.width < 1 or not 0 < pixels <= _MOST_PIXELS:
        return False
    try:
        return len(reader.decompress(picture.packed, 3 * pixels + 1)) == 3 * pixels and reader.eof
    except zlib.error:
        return False
