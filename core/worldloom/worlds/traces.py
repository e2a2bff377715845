"""Episode traces: the record of what happened in a world whose state cannot be copied.

Such a world is restored to a moment by replaying the same actions from the same seed. A trace tells whether the replay
gave the same episode, and is shown in its place where it did not.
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
"""The `ending` of an episode that has not ended."""

_MAX_PIXELS = 2**26
_ARRAY_FORMATS = {
    **dict.fromkeys(("seed", "endings"), ("i", 1)),
    **dict.fromkeys(("rewards", "scores"), ("f", 1)),
    "inputs": ("f", 2),
    "masks": ("b", 2),
    "picture_sizes": ("i", 2),
    "pictures": ("u", 1),
}
"""The dtype kind and the number of axes of each stored array."""


class ReplayMismatch(WorldloomError):
    """Replaying the same seed and actions gave another episode, so a saved one cannot be continued."""


@dataclass(slots=True)
class TraceFrame:
    """One moment of a traced episode. A field is None if it is unknown, or was dropped to save memory."""

    observation: Floats | None
    action_mask: Flags | None
    reward: float | None
    episode_return: float | None
    """The sum of the rewards so far."""
    ending: int = RUNNING
    picture: Picture | None = None

    @property
    def nbytes(self) -> int:
        """The bytes taken by the observation and the picture."""
        return (0 if self.observation is None else self.observation.nbytes) + (
            len(self.picture.packed) if self.picture else 0
        )


@dataclass(frozen=True)
class EpisodeTrace:
    """An episode's seed and actions, with frames of what they led to."""

    seed: int
    actions: NDArray[np.float32]
    """Every action since the reset, shape [T, ...]. Indices are held as floats too."""
    frames: list[TraceFrame]
    """The frames of consecutive moments. The last follows the last action."""

    @property
    def first_step(self) -> int:
        """The step of the first frame."""
        return len(self.actions) + 1 - len(self.frames)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Return the trace as arrays to store.

        `inputs` holds the observations of the last frames, those that still have one. Each row of `picture_sizes` is a
        width, a height and a number of bytes.
        """
        frames = self.frames
        pictures = [frame.picture or Picture(0, 0, b"") for frame in frames]
        return {
            "seed": np.array([self.seed], np.int64),
            "actions": np.array(self.actions),
            "inputs": np.array([frame.observation for frame in frames if frame.observation is not None], np.float32),
            "masks": np.array([frame.action_mask for frame in frames], bool),
            "rewards": np.array([frame.reward for frame in frames], np.float64),
            "scores": np.array([frame.episode_return for frame in frames], np.float64),
            "endings": np.array([frame.ending for frame in frames], np.int64),
            "picture_sizes": np.array(
                [(picture.width, picture.height, len(picture.packed)) for picture in pictures], np.int64
            ),
            "pictures": np.frombuffer(bytearray().join(picture.packed for picture in pictures), np.uint8),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        """Rebuild a trace from stored arrays. Raises ValueError, TypeError or LookupError if they are damaged."""
        if any((arrays[name].dtype.kind, arrays[name].ndim) != expected for name, expected in _ARRAY_FORMATS.items()):
            raise ValueError("an array has another type or other axes")
        observations = [*[None] * (len(arrays["rewards"]) - len(arrays["inputs"])), *arrays["inputs"]]
        columns = (arrays[name].tolist() for name in ("rewards", "scores", "endings"))
        pictures = _unpack_pictures(arrays["picture_sizes"], arrays["pictures"].tobytes())
        frames = [TraceFrame(*parts) for parts in zip(observations, arrays["masks"], *columns, pictures, strict=True)]
        trace = cls(int(arrays["seed"][0]), arrays["actions"], frames)
        if trace.first_step < 0 or frames[-1].observation is None:
            raise ValueError("the frames do not fit the actions")
        return trace


@runtime_checkable
class TracedWorld(Protocol):
    """A batch of worlds that keeps a trace of its first world."""

    def trace(self, *, finished: bool = False) -> EpisodeTrace:
        """Return the trace of the first world's current episode, or of the last that it finished."""

    def record_pictures(self) -> None:
        """Also keep the pictures of the first world's next whole episode, if a replay could not render them again."""

    def replay_trace(self, trace: EpisodeTrace, first_step: int = 0) -> Iterator[bool]:
        """Put a single world at each moment of a trace from `first_step`, and yield whether it can continue there."""


def _unpack_pictures(sizes: NDArray[np.int64], packed: bytes) -> Iterator[Picture | None]:
    offset = 0
    for width, height, length in sizes.tolist():
        picture = Picture(width, height, packed[offset : (offset := offset + length)])
        if length and not _is_intact(picture):
            raise ValueError("a picture is damaged")
        yield picture if length else None


def _is_intact(picture: Picture) -> bool:
    """Whether a stored picture decompresses to exactly its stated size."""
    pixels, decompressor = picture.width * picture.height, zlib.decompressobj()
    if picture.width < 1 or not 0 < pixels <= _MAX_PIXELS:
        return False
    try:
        return len(decompressor.decompress(picture.packed, 3 * pixels + 1)) == 3 * pixels and decompressor.eof
    except zlib.error:
        return False
