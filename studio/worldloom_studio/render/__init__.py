"""Paint scenes with QPainter, for the live view, thumbnails and video."""

from worldloom_studio.render.frame import TRAIL_STEPS, Frame
from worldloom_studio.render.offscreen import render_array
from worldloom_studio.render.renderer import Renderer

__all__ = ["TRAIL_STEPS", "Frame", "Renderer", "render_array"]
