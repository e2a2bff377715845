import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QRect
from PySide6.QtGui import QImage, QPainter

from worldloom.errors import WorldloomError
from worldloom.kinds.town.scene import TownSpace
from worldloom.worlds.scene import Gauge, Place
from worldloom_studio.render import Frame, Renderer, render_array
from worldloom_studio.render.gauges import status_parts
from worldloom_studio.render.offscreen import render_image
from worldloom_studio.theme import DARK, LIGHT

SKIN, RED, GREEN = "#ffffff", "#ff0000", "#00ff00"


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


def draw(scene, renderer=None, size=(600, 600), **frame):
    return pixels(render_image(renderer or Renderer(DARK), Frame(scene, **frame), size))


def where(picture, color):
    """The (x, y) of every pixel of that colour."""
    return np.argwhere((picture == list(bytes.fromhex(color[1:]))).all(axis=2))[:, ::-1]


def agent_in(picture):
    return where(picture, SKIN).mean(axis=0)


def reddish(picture):
    return ((picture[..., 0] > 200) & (picture[..., 1] < 90)).sum()


def test_x_runs_rightwards_and_y_downwards(town):
    home, right, down = (agent_in(draw(town(agent))) for agent in [(2, 2), (3, 2), (2, 3)])
    cell = (right - home)[0]
    assert cell > 80
    assert right - home == pytest.approx([cell, 0], abs=1)
    assert down - home == pytest.approx([0, cell], abs=1)


def test_the_agent_and_gauges_are_drawn_part_way_between_steps(town):
    before = town((2, 3), step=1, gauges=[Gauge("energy", 0.2, GREEN)])
    after = town((3, 3), step=2, gauges=[Gauge("energy", 0.6, GREEN)])
    start, middle, end = (draw(after, previous=before, blend=blend) for blend in (0, 0.5, 1))
    assert agent_in(middle) == pytest.approx((agent_in(start) + agent_in(end)) / 2, abs=1)
    assert len(where(middle, GREEN)) == pytest.approx(2 * len(where(start, GREEN)), rel=0.06)


@pytest.mark.parametrize(
    "space",
    [TownSpace("grid", (0, 0), (4, 4), wraps=True), TownSpace("continuous", (0, 0), (4, 4), wraps=True, reach=0.5)],
)
def test_the_agent_does_not_slide_across_the_map_on_a_wrap(town, space):
    before, after = town((4, 3), space=space, step=1), town((0, 3), space=space, step=2)
    assert agent_in(draw(after, previous=before, blend=0.3)) == pytest.approx(agent_in(draw(before)), abs=2)
    assert agent_in(draw(after, previous=before, blend=0.7)) == pytest.approx(agent_in(draw(after)), abs=2)
    assert np.array_equal(draw(after, trail=[(4, 3)]), draw(after))


def test_nothing_slides_in_from_the_last_episode_or_another_universe(town):
    start = town((2, 3), step=0)
    assert np.array_equal(draw(start, previous=town((3, 3), step=50), blend=0.2), draw(start))
    line = town((1.0,), space=TownSpace("continuous", (0,), (4,)), places=[], step=0)
    assert np.array_equal(draw(town(), previous=line, blend=0.7, trail=[(1.0,)]), draw(town()))


def test_the_trail_fades_with_age(town):
    picture = draw(town((4, 3)), trail=[(0, 3), (1, 3), (2, 3), (3, 3)])
    first, last = agent_in(draw(town((0, 3)))), agent_in(picture)
    row = picture[round(last[1]) - 6 : round(last[1]) + 6].max(axis=0).sum(axis=1)
    brightness = [row[round(first[0] + (last[0] - first[0]) * share)] for share in (0.1, 0.35, 0.6, 0.85)]
    assert brightness == sorted(set(brightness))


def test_the_agent_leaves_in_view_the_affordance_it_stands_on(town):
    assert reddish(draw(town((1, 1), cues=("tired", "hungry")))) >= 0.95 * reddish(draw(town((3, 3)))) > 0


def test_a_closed_affordance_loses_its_colour_and_a_use_fills_its_bar(town):
    def red_of(**state):
        return reddish(draw(town(places=[Place("Bed", None, RED, (1, 1), **state)])))

    assert 0 == red_of(available=False) < red_of() < red_of(progress=0.25) < red_of(progress=1.0)


def test_death_and_retirement_each_show(town):
    alive, dead = draw(town()), draw(town(ending="starved", died=True))
    retired = draw(town(ending="lived to the end"))
    assert [len(where(picture, DARK.danger)) > 500 for picture in (alive, dead, retired)] == [False, True, False]
    assert [len(where(picture, DARK.good)) > 500 for picture in (alive, dead, retired)] == [False, False, True]


def test_a_partial_view_dims_only_what_is_out_of_sight(town):
    space = TownSpace("grid", (0, 0), (4, 4), vision_range=1)
    assert reddish(draw(town((2, 2), space=space))) == reddish(draw(town((2, 2))))
    assert reddish(draw(town((3, 3), space=space))) == 0


def test_night_tints_the_map_and_noon_does_not(town):
    plain, noon, night = (len(where(draw(town(hour=hour)), DARK.cell)) for hour in (None, 12, 0))
    assert noon == pytest.approx(plain, rel=0.001)
    assert night < plain / 100


@pytest.mark.parametrize("side", [5, 1000])
def test_walls_are_drawn_where_they_stand(town, side):
    walls = frozenset((x, y) for x in range(side * 4 // 5, side) for y in range(side // 5))
    picture = draw(
        town((0, 0), space=TownSpace("grid", (0, 0), (side - 1, side - 1), walls=walls), places=[], gauges=[])
    )
    ground, wall = np.median(where(picture, DARK.cell), axis=0), np.median(where(picture, DARK.wall), axis=0)
    assert wall[0] > ground[0] + 150
    assert wall[1] < ground[1] - 150


def test_a_tall_building_shows_the_floors_around_the_agent(town):
    space = TownSpace("grid", (0, 0, 0), (3, 3, 39))
    bed = [Place("Bed", None, RED, (1, 1, 20))]
    seen = [floor for floor in range(17, 24) if reddish(draw(town((3, 3, floor), space=space, places=bed)))]
    assert seen == [19, 20, 21]


def test_many_axes_show_the_chosen_pair_and_fade_places_off_the_slice(town):
    def picture(agent, axes):
        bed = Place("Bed", None, RED, (1, 1, 1, 1))
        return draw(town(agent, space=TownSpace("grid", (0,) * 4, (3,) * 4), places=[bed]), axes=axes)

    assert reddish(picture((3, 3, 1, 1), (0, 1))) > 0
    assert reddish(picture((3, 3, 1, 1), (2, 3))) == 0
    assert agent_in(picture((3, 0, 0, 2), (3, 0))) == pytest.approx(agent_in(picture((2, 3, 0, 0), (0, 1))), abs=1)


def test_reach_takes_the_shape_of_the_metric(town):
    def area(metric, reach=3):
        space = TownSpace("continuous", (0, 0), (10, 10), reach=reach, metric=metric)
        picture = draw(town((0, 0), space=space, places=[Place("Bed", None, RED, (5, 5))]))
        return (picture[..., 0].astype(int) > picture[..., 2]).sum()

    assert area("manhattan") / area("chebyshev") == pytest.approx(1 / 2, abs=0.03)
    assert area("euclidean") / area("chebyshev") == pytest.approx(np.pi / 4, abs=0.03)


def test_a_renderer_that_has_seen_other_frames_paints_like_a_new_one(town):
    renderer = Renderer(LIGHT)
    draw(town(), renderer)
    renderer.theme = DARK
    tower = TownSpace("grid", (0,) * 4, (3,) * 4, walls=frozenset({(0, 0, 1, 1)}))
    bed = Place("Bed", None, RED, (1, 1))
    changes = [{"position": (2, 1)}, {}, {"available": False}, {}, {"name": "Cot"}, {}, {"color": GREEN}]
    scenes = [town(), *(town(places=[replace(bed, **change)]) for change in changes)]
    scenes += [town((3, 3, z, 1), space=tower, places=[replace(bed, position=(1, 1, 1, 1))]) for z in (1, 2)]
    scenes += [town(gauges=[Gauge(name, 0.3, GREEN)]) for name in ("mood", "a longer name")]
    for scene in scenes:
        assert np.array_equal(draw(scene, renderer), draw(scene))


def test_a_high_density_screen_gets_the_same_picture_in_more_pixels(town):
    def painted(ratio):
        image = QImage(300 * ratio, 300 * ratio, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(ratio)
        image.fill(DARK.panel)
        with QPainter(image) as painter:
            Renderer(DARK).paint(painter, QRect(30, 20, 250, 260), Frame(town()))
        return pixels(image)

    assert where(painted(2), DARK.cell).mean(axis=0) == pytest.approx(
        2 * where(painted(1), DARK.cell).mean(axis=0), abs=3
    )
    assert agent_in(painted(2)) == pytest.approx(2 * agent_in(painted(1)), abs=2)


@st.composite
def spaces(draw):
    kind = draw(st.sampled_from(["grid", "continuous", "aspatial"]))
    if kind == "aspatial":
        return TownSpace(kind, (), ()), st.just(())
    sides = draw(st.lists(st.sampled_from([1, 2, 7, 60]), min_size=1, max_size=4).filter(lambda s: np.prod(s) < 1e6))
    if kind == "grid":
        space = TownSpace(
            kind, (0,) * len(sides), tuple(side - 1 for side in sides), vision_range=draw(st.sampled_from([None, 1]))
        )
        return space, st.tuples(*(st.integers(0, side - 1) for side in sides))
    space = TownSpace(kind, (-1.0,) * len(sides), tuple(side - 1.0 for side in sides), reach=0.5)
    return space, st.tuples(*(st.floats(-1, side - 1) for side in sides))


@settings(max_examples=80)
@given(data=st.data(), width=st.integers(200, 1400), height=st.integers(200, 900))
def test_any_town_shows_its_agent_and_stays_inside_its_rectangle(town, data, width, height):
    space, points = data.draw(spaces())
    names = st.sampled_from(["Bed", "<b>寝室</b>", "", "two\nlines", "very long " * 40])
    places = data.draw(st.lists(st.builds(Place, names, st.none() | names, st.just(RED), points), max_size=8))
    gauges = [Gauge(data.draw(names), 0.5, GREEN, "bed")] * data.draw(st.sampled_from([0, 1, 9, 60]))
    scene = town(data.draw(points), space=space, places=places, gauges=gauges, cues=(data.draw(names),))
    image = QImage(width + 40, height + 40, QImage.Format.Format_RGB32)
    image.fill("#123456")

    with QPainter(image) as painter:
        Renderer(DARK).paint(painter, QRect(20, 20, width, height), Frame(scene, title=data.draw(names)))

    picture = pixels(image)
    assert (picture == 255).all(axis=2).any()
    picture[10:-10, 10:-10] = picture[0, 0]  # The agent's glow may spill a little.
    assert (picture == [0x12, 0x34, 0x56]).all()


def test_the_status_line_leaves_out_what_the_scene_lacks(town):
    assert status_parts(town(step=0)) == ["Step 0 of 100"]
    assert status_parts(town(step=7, hour=9, action="UP", reward=0.661)) == [
        "Step 7 of 100",
        "09:00",
        "UP",
        "reward +0.66",
    ]


def test_an_array_has_the_size_asked_for_on_any_thread(town):
    array = render_array(town(), size=(301, 203))
    assert (array.shape, array.dtype) == ((203, 301, 3), np.uint8)
    assert reddish(array) > 0
    with ThreadPoolExecutor(2) as pool:
        assert all(np.array_equal(array, other) for other in pool.map(render_array, [town()] * 4, [(301, 203)] * 4))
    with pytest.raises(WorldloomError, match="each side"):
        render_array(town(), size=(0, 100))


def test_an_array_needs_no_display_and_no_application():
    script = (
        "from worldloom.kinds.town.scene import *; from worldloom.worlds import Scene;"
        "from worldloom_studio.render import render_array;"
        "print(render_array(Scene(TownScene(TownSpace('aspatial', (), ()), (), ()), (), 0, 1)).shape)"
    )
    environment = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stdout.strip()) == (0, "(640, 640, 3)")


def test_an_icon_is_a_material_design_name_or_text_and_is_guessed_if_no_font_has_it(town):
    def picture(icon):
        return draw(town(places=[Place("Bed", icon, RED, (1, 1))])).tobytes()

    assert picture(None) == picture("bed") == picture("\U000e1234")
    assert len({picture("bed"), picture("tree"), picture("Zz"), picture("Zq")}) == 4
