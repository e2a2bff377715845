import imageio.v3 as imageio
import numpy as np
import pytest
from PySide6.QtGui import QColor

from worldloom.universe import load
from worldloom.worlds import open_world
from worldloom.worlds.scene import Gauge, GymStage, Picture, Scene
from worldloom_studio.render import render_array
from worldloom_studio.render.video import export_video

RED, BLUE = "#ff0000", "#0000ff"


def where(image, color):
    """The rows and the columns of the pixels of a colour."""
    return (image == QColor(color).getRgb()[:3]).all(axis=2).nonzero()


@pytest.mark.parametrize("size", [(1280, 720), (400, 700), (160, 120)])
def test_the_picture_keeps_its_colours_and_its_shape(size):
    pixels = np.zeros((51, 101, 3))
    pixels[:, :50, 0] = pixels[:, 50:, 2] = 255
    image = render_array(Scene(GymStage(Picture.of(pixels)), (), 0, 10), size)
    (rows, red), (_, blue) = where(image, RED), where(image, BLUE)
    assert red.max() < blue.min()
    assert (blue.max() - red.min()) / np.ptp(rows) == pytest.approx(2, rel=0.05)
    assert blue.max() - red.min() > size[0] / 2


def test_bars_grow_from_zero_in_both_directions():
    bars = (Gauge("down", 0.1, RED, text="-4", zero=0.5), Gauge("up", 0.7, BLUE, text="2", zero=0.5))
    image = render_array(Scene(GymStage(None, bars, note="No picture."), (), 0, 10))
    (_, red), (_, blue) = where(image, RED), where(image, BLUE)
    assert red.max() == pytest.approx(blue.min(), abs=4)
    assert np.ptp(red) / np.ptp(blue) == pytest.approx(2, rel=0.05)


def test_a_video_plays_at_the_pace_of_the_environment(tmp_path):
    world = open_world(load("gym:Pendulum-v1"))
    scenes = [world.scene()]
    for _ in range(15):
        world.step(np.array([[2.0]]))
        scenes.append(world.scene())
    list(export_video(scenes, path := tmp_path / "swing.mp4", (320, 180)))
    assert imageio.immeta(path)["duration"] == pytest.approx(15 / 30 + 1.5, abs=0.1)
    first, *_, last = imageio.imiter(path)
    assert np.abs(first.astype(int) - last).max() > 100
