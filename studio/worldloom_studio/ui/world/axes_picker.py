"""A drop-down that chooses which two axes of a map with three or more are in view."""

from collections.abc import Sequence
from itertools import combinations

from worldloom_studio.ui.widgets.controls import Picker

Axes = tuple[int, int]

_MAX_AXES_PAIRED = 7


class AxesPicker(Picker):
    """A picker of a pair of axes, hidden when the space has two axes or fewer."""

    def __init__(self) -> None:
        super().__init__("Axes shown")
        self.axes: Axes = (0, 1)
        self.pairs: dict[Axes, str] = {}
        self.picked.connect(self._set_axes)

    def set_axis_names(self, names: Sequence[str]) -> None:
        self.pairs = axis_pairs(names)
        self.setVisible(bool(self.pairs))
        self._set_axes(self.axes if self.axes in self.pairs else (0, 1))

    def _set_axes(self, axes: Axes) -> None:
        self.axes = axes
        if self.pairs:
            self.set_choices(self.pairs, axes)


def axis_pairs(names: Sequence[str]) -> dict[Axes, str]:
    """Return a label for each selectable pair of axes. With very many axes, each is paired only with the first."""
    count = len(names)
    if count <= 2:
        return {}
    pairs = combinations(range(count), 2) if count <= _MAX_AXES_PAIRED else ((0, axis) for axis in range(1, count))
    return {(x_axis, y_axis): f"{names[x_axis]} and {names[y_axis]}" for x_axis, y_axis in pairs}
