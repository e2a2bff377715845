"""What one view of Inspect can ask the World view to lay over its map."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from worldloom.analysis.maps import Survey


@dataclass(frozen=True, eq=False)
class Overlay:
    """Put one in `inspection.overlay`. It stays until that is cleared, by the user or by another episode."""

    title: str
    measure: "Callable[[Survey], ArrayLike]"
    """One number for each of `survey.observations`. It is called on a thread, for the latest moment."""
