import itertools
import math
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import imageio.v3 as iio
import imageio_ffmpeg
import numpy as np
import pytest
from PySide6.QtCore import QRectF

from worldloom.agents import Policy
from worldloom.analysis import episodes
from worldloom.analysis.sources import from_checkpoint
from worldloom.analysis.summary_graph import SummaryGraph
from worldloom.errors import WorldloomError
from worldloom_studio.models.film.settings import OVERLAYS, FilmSettings
from worldloom_studio.models.film.takes import Film, completed, shoot
from worldloom_studio.render import video_encoder
from worldloom_studio.render.canvas import FontCache
from worldloom_studio.render.film import export_film
from worldloom_studio.render.film.layout import TakeContents, lay_out_take
from worldloom_studio.render.film.overlays import action_bars
from worldloom_studio.render.network.activations import caption_variants
from worldloom_studio.render.network.layout import NetworkLayout
from worldloom_studio.theme import DARK, LIGHT


@pytest.fixture(scope="module")
def film_of(trained):
    return cache(lambda kind: completed(shoot(kind, partial(from_checkpoint, trained(kind)))))


@pytest.fixture
def frames(tmp_path):
    """A film's frames, one for each step."""
    folders = (tmp_path / str(number) for number in itertools.count())

    def write(film, **choices):
        settings = FilmSettings(**{"format": "png", "size": (401, 301), "fps": 1, "speed": 1} | choices)
        list(export_film(film, folder := next(folders), settings))
        return [iio.imread(file) for file in sorted(folder.iterdir())]

    return write


def test_every_overlay_the_caption_and_the_theme_change_the_picture(film_of, frames):
    film = film_of("ppo").trimmed(3, 3)
    choices = [{"overlays": set(OVERLAYS) - {name}} for name in ("", *OVERLAYS)]
    choices += [{"overlays": OVERLAYS, "caption": "<b>mine</b>"}, {"overlays": OVERLAYS, "theme": LIGHT}]

    pictures = [frames(film, **choice)[0] for choice in choices]

    assert {picture.shape for picture in pictures} == {(301, 401, 3)}
    assert len({picture.tobytes() for picture in pictures}) == len(choices)


@pytest.mark.parametrize("kind", ["dqn", "recurrent", "structured", "continuous", "choices"])
def test_any_network_is_filmed_with_every_overlay(film_of, frames, kind):
    first, second, *_ = frames(film_of(kind).trimmed(0, 1), overlays=OVERLAYS, size=(300, 500))
    assert (first != second).any()


def test_a_trimmed_film_shows_the_same_frames_and_holds_its_last(film_of, frames):
    film = film_of("ppo")
    longer, shorter = (frames(film.trimmed(*steps), caption="mine") for steps in ((0, 4), (2, 3)))
    np.testing.assert_array_equal(shorter, [longer[2], longer[3], longer[3]])


def test_in_a_montage_a_take_that_has_ended_holds_its_last_scene(film_of, frames):
    long = replace(film_of("ppo").takes[0], label="long")
    short = replace(long, label="short", episode=replace(long.episode, moments=long.episode.moments[:3]))

    before, after, *_ = frames(Film.of("two", [short, long]).trimmed(2, 9), size=(800, 300), speed=7)

    changed = (before != after).any(axis=2)[80:]
    assert (changed[:, :390].any(), changed[:, 410:].any()) == (False, True)


@pytest.mark.parametrize(
    ("kind", "fps", "real_fps", "size", "notices"),
    [("mp4", 60, 60, (202, 102), 1), ("webm", 24, 24, (202, 102), 1), ("gif", 60, 50, (201, 101), 1)],
)
def test_a_format_changes_only_what_it_cannot_hold_and_says_so(film_of, tmp_path, kind, fps, real_fps, size, notices):
    settings = FilmSettings(format=kind, size=(201, 101), fps=fps)

    list(export_film(film_of("ppo").trimmed(0, 4), path := tmp_path / f"film.{kind}", settings))

    facts = next(imageio_ffmpeg.read_frames(str(path)))
    assert (facts["size"], facts["fps"], len(settings.notices)) == (size, real_fps, notices)
    assert facts["duration"] == pytest.approx(4 / 8 + 1.5, abs=0.05)
    assert kind != "mp4" or (facts["codec"], facts["pix_fmt"][:7]) == ("h264", "yuv420p")


@pytest.mark.parametrize("kind", ["mp4", "gif", "png"])
def test_an_interrupt_leaves_nothing(film_of, tmp_path, kind):
    export = export_film(film_of("ppo"), tmp_path / "film", FilmSettings(format=kind, size=(200, 100)))
    while not next(export):
        pass
    with pytest.raises(KeyboardInterrupt):
        export.throw(KeyboardInterrupt)
    assert list(tmp_path.iterdir()) == []


def test_frames_that_cannot_all_be_written_leave_no_folder(film_of, tmp_path, monkeypatch):
    monkeypatch.setitem(video_encoder.OUTPUT_ARGUMENTS, "png", "-start_number 0 draft/%d/frame.png")
    with pytest.raises(WorldloomError, match="could not write"):
        list(export_film(film_of("ppo"), tmp_path / "frames", FilmSettings(format="png", size=(200, 100))))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device is always full")
def test_a_full_disk_is_named_and_leaves_no_file(film_of, tmp_path, monkeypatch):
    monkeypatch.setitem(
        video_encoder.OUTPUT_ARGUMENTS, "mp4", video_encoder.OUTPUT_ARGUMENTS["mp4"].replace("draft", "-y /dev/full")
    )
    with pytest.raises(WorldloomError, match=r"film\.mp4: No space left"):
        list(export_film(film_of("ppo"), tmp_path / "film.mp4", FilmSettings(size=(200, 100))))
    assert list(tmp_path.iterdir()) == []


def test_of_an_episode_too_long_to_keep_any_stretch_can_be_filmed(trained, monkeypatch):
    monkeypatch.setattr(episodes, "MAX_STEPS", 5)
    source = partial(from_checkpoint, trained("ppo"))
    end, early = completed(shoot("", source)), completed(shoot("", source, until=7))
    assert (end.last - end.first, early.first, early.last) == (5, 2, 7)
    assert early.captions[0].startswith("It was alive at step 7: the closest call was")


def test_nothing_after_the_end_of_a_film_is_played(trained):
    stream, steps = from_checkpoint(trained("ppo")), []
    watched = replace(stream, moments=(steps.append(moment.scene.step) or moment for moment in stream.moments))
    completed(shoot("", lambda: watched, until=3))
    assert steps == [0, 1, 2, 3]


def test_the_caption_of_a_trimmed_film_is_about_the_steps_that_it_shows(film_of, frames, trained):
    town, cart = film_of("ppo"), film_of("gym")
    assert town.trimmed(None, 4).captions[0].startswith("It was alive at step 4: the closest call was")
    assert "closest call since step 2 was" in town.trimmed(2, 4).captions[0]
    assert town.trimmed(town.last, None).captions == town.captions == [town.takes[0].ending]
    assert cart.trimmed(None, 4).captions == ["The episode stops at step 4: it earned 4."]
    assert cart.trimmed(1, 4).captions == ["The episode stops at step 4: it earned 3 since step 1."]
    played_so_far = completed(shoot("gym", partial(from_checkpoint, trained("gym")), until=4))
    assert np.array_equal(frames(cart.trimmed(None, 4))[-1], frames(played_so_far)[-1])


@pytest.mark.parametrize("kind", ["ppo", "structured", "recurrent", "ragdoll", "alphazero"])
@pytest.mark.parametrize("height", [120, 260])
def test_every_input_and_action_of_a_network_is_drawn_or_said_to_be_left_out(qapp, trained, kind, height):
    circuit = SummaryGraph(from_checkpoint(trained(kind)).policy)
    plan = NetworkLayout(circuit, QRectF(0, 0, 400, height), FontCache())
    for key, nodes in plan.subgraph.nodes.items():
        if (part := circuit.layers[key]).kind in ("input", "output"):
            is_whole = sorted(np.concatenate([node.columns for node in nodes])) == list(range(part.size))
            assert all((" of " in first) != is_whole for first, _ in caption_variants(part, nodes))
            assert is_whole or part.kind == "output" or part.is_image or len(nodes) == 1


def test_action_bars_show_odds_or_values_of_the_best_allowed_actions(film_of):
    moment = film_of("ppo").takes[0].episode.moments[0]
    thought = replace(moment.thought, action_outputs=np.array([0, math.log(3), 9, -99, -99, -99]), choice=np.array(1))
    moment = replace(moment, thought=thought, action_mask=np.array([True, True, False, True, True, True]))

    _, probabilities = action_bars(moment, film_of("ppo").takes[0].episode.policy, DARK, max_bars=6)
    _, values = action_bars(
        moment, Policy(film_of("dqn").takes[0].episode.policy.network, reward_scale=2), DARK, max_bars=2
    )

    assert [bar.text for bar in probabilities[:3]] == ["25%", "75%", "masked"]
    assert [(bar.text, bar.color) for bar in values] == [("0.000", DARK.muted), ("2.197", DARK.accent)]


@pytest.mark.parametrize("shape", [(950, 440), (700, 620), (510, 880), (640, 290), (330, 330)])
def test_nothing_overlaps_or_leaves_the_room(shape):
    room = QRectF(10, 20, *shape)
    lists = [(), (1,), (4,), (4, 6), (8, 8), (200, 200)]
    for needs in itertools.starmap(TakeContents, itertools.product([0.6, 1, 1.6, 4], lists, [False, True])):
        plan = lay_out_take(room, needs)
        rects = [plan.world, *(bars.rect for bars in plan.lists), *([plan.network] * needs.has_network)]
        assert len(plan.lists) == len(needs.list_rows)
        assert all(room.adjusted(-1, -1, 1, 1).contains(rect) for rect in rects), needs
        assert not any(one.intersects(other) for one, other in itertools.combinations(rects, 2)), needs
