"""Where things are, how moves go, and what is within reach. Cells are whole numbers; other points are 32-bit."""

import math

from .arithmetic import clip, f32


class Space:
    def __init__(self, substrate):
        self.kind = substrate.type.removesuffix("nd") if substrate.continuous else substrate.type
        self.settings = substrate.grid or substrate.gridnd or substrate.continuous
        self.continuous = self.kind == "continuous"
        self.marks = _marks(substrate.grid.map) if substrate.grid else {}
        self.walls = {*self.marked("#"), *(substrate.grid.walls if substrate.grid else ())}
        if self.continuous:
            self.bounds = [(f32(low), f32(high)) for low, high in self.settings.bounds]
        else:
            self.bounds = [(0, size - 1) for size in self._cells_by_axis()]
        self.axes = len(self.bounds)
        self.sizes = [high - low + (0 if self.continuous else 1) for low, high in self.bounds]
        self.spans = [high - low if self.continuous else max(high, 1) for low, high in self.bounds]
        self.starts = [self.point(start) for start in self.settings.start] + self.marked("@") if self.axes else []

    def _cells_by_axis(self):
        if self.marks:
            return [last + 1 for last in max(self.marks)]
        if self.kind == "grid":
            return [size for size in (self.settings.width, self.settings.height, self.settings.depth) if size]
        return self.settings.dimension_sizes if self.kind == "gridnd" else []

    def marked(self, symbol):
        return [cell for cell, mark in self.marks.items() if mark == symbol]

    def point(self, coordinates):
        return tuple(map(f32 if self.continuous else int, coordinates))

    def contains(self, point):
        return all(low <= at <= high for at, (low, high) in zip(point, self.bounds, strict=True))

    def moves(self):
        """The built-in moves by name. STOP goes nowhere and costs nothing, so it has no delta."""
        if self.continuous and self.axes == 2 and (fan := self.settings.action_discretization):
            moves = {"STOP": None}
            for d in range(fan.num_directions):
                for k in range(1, fan.num_magnitudes):
                    angle, length = 2 * math.pi * d / fan.num_directions, k / (fan.num_magnitudes - 1)
                    moves[f"MOVE_{d}_{k}"] = (math.cos(angle) * length, math.sin(angle) * length)
            return moves
        if self.axes > 3:
            return {
                f"DIM{axis}_{way}": tuple(sign if other == axis else 0 for other in range(self.axes))
                for axis in range(self.axes)
                for way, sign in (("NEG", -1), ("POS", 1))
            }
        compass = {"UP": (0, -1, 0), "DOWN": (0, 1, 0), "LEFT": (-1, 0, 0), "RIGHT": (1, 0, 0)}
        compass |= {"UP_Z": (0, 0, -1), "DOWN_Z": (0, 0, 1)}
        return {name: delta[: self.axes] for name, delta in compass.items() if any(delta[: self.axes])}

    def aim(self, point, delta):
        """Where a move leads if no wall is there."""
        along = self._glide if self.continuous else self._hop
        return tuple(along(at, step, *bounds) for at, step, bounds in zip(point, delta, self.bounds, strict=True))

    def move(self, point, delta):
        there = self.aim(point, delta)
        return point if there in self.walls else there

    def _hop(self, at, delta, _, last):
        to = at + int(delta)
        match self.settings.boundary:
            case "wrap":
                to %= last + 1
            case "bounce" if to < 0:
                to = -to
            case "bounce" if to > last:
                to = 2 * last - to
            case "sticky" if not 0 <= to <= last:
                to = at
        return min(max(to, 0), last)

    def _glide(self, at, delta, low, high):
        to, length = at + f32(delta) * f32(self.settings.movement_delta), high - low
        match self.settings.boundary:
            case "wrap":
                to = low + (to - low) % length
            case "bounce":
                along = (to - low) % (2 * length)
                to = low + (2 * length - along if along >= length else along)
            case "sticky" if not low <= to <= high:
                to = at
        return clip(to, low, high)

    def offset(self, origin, target, across_wrap=False):
        gaps = [to - at for at, to in zip(origin, target, strict=True)]
        if across_wrap and self.settings.boundary == "wrap":
            return [min(gap, gap - size, gap + size, key=abs) for gap, size in zip(gaps, self.sizes, strict=True)]
        return gaps

    def length(self, gaps, metric=None):
        if not gaps:
            return f32(0)
        gaps = [abs(f32(gap)) for gap in gaps]
        match metric or self.settings.distance_metric:
            case "manhattan":
                return sum(gaps)
            case "euclidean":
                return f32(math.sqrt(sum(gap * gap for gap in gaps)))
            case "chebyshev":
                return max(gaps)

    def reaches(self, origin, target):
        if self.continuous:
            return self.length(self.offset(origin, target)) <= f32(self.settings.interaction_radius)
        return origin == target


def _marks(floors):
    return {
        (x, y, z) if len(floors) > 1 else (x, y): symbol
        for z, floor in enumerate(floors)
        for y, row in enumerate(floor.split())
        for x, symbol in enumerate(row)
    }
