import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from captures import NAMES, walk
from worldloom import WorldloomError
from worldloom.kinds.ragdoll.motion import bvh
from worldloom.kinds.ragdoll.motion.retargeting import retarget
from worldloom.kinds.ragdoll.schema.motion import FRAME_COLUMNS, MotionClip
from worldloom.universe import load


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    body, file = load("ragdoll").pack.body, tmp_path_factory.mktemp("captures") / "take.bvh"

    def columns_of(content):
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        clip = MotionClip(name="take", move="walk", frames=retarget(bvh.read_bvh(file), body))
        return dict(zip(FRAME_COLUMNS, np.array([frame.split() for frame in clip.frames], float).T, strict=True))

    return columns_of


def test_the_captured_angles_and_speed_come_through(fit):
    clip = fit(walk(speed=1.2))
    assert clip["speed"] == pytest.approx(1.2, abs=0.01)
    assert (clip["left_hip_pitch"].min(), clip["left_hip_pitch"].max()) == pytest.approx((-20, 20), abs=0.5)
    assert clip["right_hip_pitch"] == pytest.approx(-clip["left_hip_pitch"], abs=0.2)
    assert clip["left_knee"] == pytest.approx(30 - clip["left_hip_pitch"], abs=0.2)
    assert clip["left_shoulder"] == pytest.approx(-clip["left_hip_pitch"], abs=0.2)
    assert clip["left_ankle_pitch"] == pytest.approx((30 - 2 * clip["left_hip_pitch"]).clip(-50, 50), abs=0.3)
    assert clip["right_elbow"] == pytest.approx(40, abs=0.1)
    assert not clip["lean"].any()


def test_a_take_is_cut_to_whole_strides(fit):
    assert len(fit(walk(seconds=3.4))["speed"]) % 30 == 0


@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize(("up", "unit", "rate"), [("z", 1.0, 30), ("y", 39.37, 60)])
def test_names_axes_units_and_rates_make_no_difference(fit, names, up, unit, rate):
    clip = fit(walk(names=names, up=up, unit=unit, rate=rate))
    assert clip["speed"] == pytest.approx(1, abs=0.01)
    assert clip["left_knee"] == pytest.approx(30 - clip["left_hip_pitch"], abs=0.2)
    assert clip["left_hip_pitch"].max() == pytest.approx(20, abs=0.5)


@pytest.mark.parametrize("girdles", [False, True])
@pytest.mark.parametrize(
    "pieces",
    [((1,), (1,)), ((0.5, 0.5), (0.5, 0.5)), ((0.2, 0.8), (1,)), ((1,), (0.3, 0.3, 0.4)), ((1, 0), (0, 1))],
    ids=str,
)
def test_segments_of_several_bones_give_the_same_clip(fit, pieces, girdles):
    whole, split = fit(walk(2, rate=30)), fit(walk(2, rate=30, pieces=pieces, girdles=girdles))
    for name in whole:
        assert split[name] == pytest.approx(whole[name], abs=0.11), name


def test_a_heel_is_not_taken_for_the_toes(fit):
    toes = "End Site\n{\nOFFSET 0.000000 -5.000000 15.000000"
    text = walk(2, rate=30)
    assert toes in text
    heeled = fit(text.replace(toes, "JOINT heel\n{\nOFFSET 3 -5 -4\n}\n" + toes))
    assert all(np.array_equal(heeled[name], values) for name, values in fit(text).items())


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("Frames: 241", "Frames: 240"),
        lambda text: text.replace(".", ",").replace(" ", "\t"),
        lambda text: "\n" + text.replace("\n{", " {").replace("\n", " \n\n"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(fit, saved):
    clean, other = fit(walk(2)), fit(saved(walk(2)))
    assert all(np.array_equal(clean[name], other[name]) for name in clean)


def test_rotations_apply_in_the_order_of_their_channels(tmp_path):
    def tip(channels):
        text = f"HIERARCHY\nROOT a\n{{\nCHANNELS 2 {channels}\nEnd Site\n{{\nOFFSET 1 0 0\n}}\n}}\n"
        (tmp_path / "a.bvh").write_text(text + "MOTION\nFrames: 1\nFrame Time: 0.1\n90 90\n")
        capture = bvh.read_bvh(tmp_path / "a.bvh")
        return capture.trajectory(capture.joints[1])[0]

    assert tip("Xrotation Zrotation") == pytest.approx([0, 0, 1])  # z takes x to y, and then x takes y to z
    assert tip("Zrotation Xrotation") == pytest.approx([0, 1, 0])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not a BVH file"),
        (b"\x89PNG\xff\xfe\x00", "not text"),
        (walk(1)[:-200], "announces 121 frames of 15 channels"),
        (walk(1).replace("-40.0000", "nan"), "not a number"),
        (walk(1).replace("-40.0000", "forty", 1), "not a number"),
        (walk(1).replace("RightFoot", "RightPaw"), "right foot or ankle"),
        (walk(1).replace("}\nMOTION", "MOTION"), "never closed"),
        (walk(1).replace("Xposition", "Wposition"), "makes no sense"),
        (walk(1).replace("0.00833333", "0"), "Frame Time"),
        (walk(400, rate=1), "room for 333 s"),
        (walk(1, unit=0), "no length"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_bad_file_is_refused_with_its_cause(fit, content, cause):
    with pytest.raises(WorldloomError, match=cause):
        fit(content)


@settings(max_examples=60)
@given(st.data())
def test_no_damage_gives_anything_but_a_clip_or_a_message(fit, data):
    lines = walk(0.3, rate=30).split("\n")
    at = data.draw(st.integers(0, len(lines) - 1))
    lines[at : at + data.draw(st.integers(0, 2))] = data.draw(st.lists(st.sampled_from(lines), max_size=2))
    try:
        clip = fit("\n".join(lines))
    except WorldloomError as error:
        clip = {"message": np.ones(len(str(error)))}
    assert all(len(values) and np.isfinite(values).all() for values in clip.values())
