"""An overlay that one view of Inspect supplies for the World view's map."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from worldloom.analysis.maps import MapSurvey


@dataclass(frozen=True, eq=False)
class CustomOverlay:
    """A titled heat map. Put one in `inspection.overlay`; it stays until the user or another episode clears it."""

    title: str
    compute: "Callable[[MapSurvey], ArrayLike]"
    """Returns one number for each of `survey.observations`. It is called on a thread, for the latest moment."""
