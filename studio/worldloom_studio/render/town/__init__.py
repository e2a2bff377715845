"""Paint a town: its ground, its affordances and its agent, on any substrate."""

from worldloom_studio.render.town.painter import TownPainter

__all__ = ["TownPainter"]
