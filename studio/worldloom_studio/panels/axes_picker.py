"""A drop-down that chooses which two axes of a map with three or more are in view."""

from itertools import combinations

from worldloom.worlds.scene import Space
from worldloom_studio.controls import Picker
from worldloom_studio.render.town.sheets import axis_name

Axes = tuple[int, int]

_MOST_AXES_PAIRED = 7


class AxesPicker(Picker):
    """A picker of a pair of axes, hidden when the space has two axes or fewer."""

    def __init__(self) -> None:
        super().__init__("Axes shown")
        self.axes: Axes = (0, 1)
        self.pairs: dict[Axes, str] = {}
        self.picked.connect(self._turn_to)

    def show_space(self, space: Space | None) -> None:
        self.pairs = axis_pairs(space) if space else {}
        self.setVisible(bool(self.pairs))
        self._turn_to(self.axes if self.axes in self.pairs else (0, 1))

    def _turn_to(self, axes: Axes) -> None:
        self.axes = axes
        if self.pairs:
            self.offer(self.pairs, axes)


def axis_pairs(space: Space) -> dict[Axes, str]:
    """Return a label for each selectable pair of axes. With very many axes, each is paired only with the first."""
    count = len(space.low)
    if count <= 2:
        return {}
    names = [axis_name(space, axis) for axis in range(count)]
    pairs = combinations(range(count), 2) if count <= _MOST_AXES_PAIRED else ((0, axis) for axis in range(1, count))
    return {(across, down): f"{names[across]} and {names[down]}" for across, down in pairs}
