import math

import imageio_ffmpeg
import numpy as np
import pytest

from worldloom.errors import WorldloomError
from worldloom_studio.render import video_encoder
from worldloom_studio.render.video import VIDEO_SUFFIXES, export_video


@pytest.fixture
def episode(town):
    return [town((x, 3), step=x) for x in range(5)]


def decode(path):
    reader = imageio_ffmpeg.read_frames(str(path))
    facts = next(reader)
    width, height = facts["size"]
    return facts, [np.frombuffer(frame, np.uint8).reshape(height, width, 3) for frame in reader]


def agent_x(frame):
    return np.median(np.nonzero((frame[:200] > 235).all(axis=2))[1])


@pytest.mark.parametrize(("suffix", "codec"), [(".mp4", "h264"), (".webm", "vp9"), (".gif", "gif")])
def test_a_video_shows_the_agent_walking_smoothly_and_then_holds(episode, tmp_path, suffix, codec):
    path = tmp_path / f"-walk ü %d{suffix}"

    progress = list(export_video(episode, path, size=(302, 270), steps_per_second=4))

    facts, frames = decode(path)
    assert (facts["codec"].rstrip(","), facts["size"]) == (codec, (302, 270))
    assert suffix == ".gif" or facts["pix_fmt"].startswith("yuv420p")
    assert facts["duration"] == pytest.approx(1 + 1.5, abs=0.1)
    strides = np.diff([agent_x(frame) for frame in frames])
    walk = round(facts["fps"])
    assert 2 < strides[:walk].min() <= strides[:walk].max() < 11
    assert np.abs(strides[walk:]).max() <= 1
    assert frames[-1][2, 2].tolist() == pytest.approx([0x1A, 0x1E, 0x27], abs=4)
    assert progress == sorted(progress)
    assert progress[-2] < progress[-1] == 1
    assert list(tmp_path.iterdir()) == [path]


def test_an_odd_size_grows_to_the_next_even_one(episode, tmp_path):
    list(export_video(episode[:1], tmp_path / "odd.MP4", size=(101, 75)))
    assert decode(tmp_path / "odd.MP4")[0]["size"] == (102, 76)


@pytest.mark.parametrize("suffix", VIDEO_SUFFIXES)
def test_cancelling_leaves_the_older_file_and_nothing_else(episode, tmp_path, suffix):
    path = tmp_path / f"walk{suffix}"
    path.write_text("older")
    export = export_video(episode, path, size=(200, 200))
    next(export)

    export.close()

    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "older"


@pytest.mark.parametrize("program", ["absent", "text", None])
def test_a_missing_ffmpeg_is_named_and_the_target_is_not_blamed(episode, tmp_path, monkeypatch, program):
    (tmp_path / "text").write_text("no program")
    (tmp_path / "text").chmod(0o755)
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(tmp_path / program) if program else "")
    monkeypatch.setattr(imageio_ffmpeg._utils, "_get_ffmpeg_exe", lambda: None)
    with pytest.raises(WorldloomError, match=r"^(Films need|Cannot start) ffmpeg.*Install ffmpeg"):
        list(export_video(episode, tmp_path / "walk.mp4", size=(200, 200)))
    assert list(tmp_path.iterdir()) == [tmp_path / "text"]


def test_a_failure_of_ffmpeg_is_reported_and_leaves_no_file(episode, tmp_path, monkeypatch):
    monkeypatch.setitem(video_encoder.OUTPUT_ARGUMENTS, "mp4", "-c:v missing draft.mp4")
    with pytest.raises(WorldloomError, match=r"ffmpeg could not write.*[Ee]ncoder"):
        list(export_video(episode, tmp_path / "walk.mp4", size=(200, 200)))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("walk.avi", {}, r"\.mp4, \.webm, \.gif"),
        ("missing/walk.mp4", {}, "there is no folder"),
        ("folder.mp4", {}, "it is a folder"),
        ("w" * 300 + ".mp4", {}, "Cannot write"),
        ("walk.mp4", {"size": (100_000, 720)}, "64 to 4096"),
        ("walk.mp4", {"size": (2, 2)}, "64 to 4096"),
        ("walk.mp4", {"steps_per_second": 0}, "speed"),
        ("walk.mp4", {"steps_per_second": math.nan}, "speed"),
        ("walk.mp4", {"scenes": []}, "nothing to export"),
    ],
    ids=range(9),
)
def test_bad_settings_are_refused(episode, tmp_path, name, settings, message):
    (tmp_path / "folder.mp4").mkdir()
    with pytest.raises(WorldloomError, match=message):
        list(export_video(**{"scenes": episode, "path": tmp_path / name} | settings))
    assert [path.name for path in tmp_path.iterdir()] == ["folder.mp4"]
