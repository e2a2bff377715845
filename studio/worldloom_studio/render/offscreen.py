"""Paint frames into images and arrays, with no window and no display."""

import threading

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QApplication

from worldloom.worlds.scene import Scene
from worldloom_studio.models.film.settings import check_size
from worldloom_studio.render.canvas import inset
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.renderer import Renderer
from worldloom_studio.theme import DARK, Theme

_LAYOUT_SIDE = 600
"""An image whose shorter side exceeds this keeps the same layout, at a higher resolution."""

_thread_local = threading.local()


def ensure_application() -> None:
    """Create an offscreen QApplication if there is none. Qt aborts the process if text is drawn without one."""
    if QApplication.instance() is None:
        QApplication(["worldloom", "-platform", "offscreen"])


def render_image(renderer: Renderer, frame: Frame, size: tuple[int, int]) -> QImage:
    """Render a frame to an image of exactly `size` pixels, with its background and margin."""
    check_size(size)
    ensure_application()
    image = QImage(*size, QImage.Format.Format_RGB32)
    image.fill(renderer.theme.panel)
    zoom = max(1, min(size) / _LAYOUT_SIDE)
    with QPainter(image) as painter:
        painter.scale(zoom, zoom)
        page = QRectF(0, 0, size[0] / zoom, size[1] / zoom)
        renderer.paint(painter, inset(page, round(0.04 * min(size) / zoom)), frame)
    if renderer.world_painter:
        renderer.world_painter.raise_error()
    return image


def render_array(scene: Scene, size: tuple[int, int] = (640, 640), theme: Theme = DARK) -> NDArray[np.uint8]:
    """Render a scene to an RGB array of shape [height, width, 3]. `size` is (width, height)."""
    if not hasattr(_thread_local, "renderer"):
        _thread_local.renderer = Renderer()
    _thread_local.renderer.theme = theme
    image = render_image(_thread_local.renderer, Frame(scene), size).convertToFormat(QImage.Format.Format_RGB888)
    width, height = size
    padded_rows = np.frombuffer(image.constBits(), np.uint8).reshape(height, image.bytesPerLine())
    return padded_rows[:, : 3 * width].reshape(height, width, 3).copy()
