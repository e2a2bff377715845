import numpy as np
import pytest

from worldloom.kinds.ragdoll import universe as ragdoll_universe
from worldloom.universe import at_stage, check, load

ONE_STAGE = "training.curriculum={type: static}"


def test_the_bundled_ragdoll_has_seven_lessons_and_no_warnings():
    pack = load("ragdoll")
    assert len(pack.contents()["bones"]) == 17
    assert not pack.warnings
    assert [at_stage(pack, number).case_names for number in range(1, 8)] == [
        *[("stand",)] * 2,
        *[("walk",)] * 3,
        ("5°", "10°", "15°", "20°", "25°", "30°"),
        ("run", "jump", "turn", "crouch"),
    ]


def test_the_original_presets_have_12_inputs_and_17_actions():
    pack = load("ragdoll", ["control.observation=original", "control.actions=bone_impulses", ONE_STAGE])
    assert (pack.observation.size, len(pack.action_names)) == (12, 17)
    assert pack.action_names[:4] == ("pelvis", "spine", "head", "left_upper_arm")


def test_a_side_overrules_its_pair_and_ends_the_symmetry():
    pack = load("ragdoll", ["control.joint_targets.left_knee={strength: 0.5}", ONE_STAGE])
    assert (pack.action_scales["left_knee"], pack.action_scales["right_knee"]) == ((-35, 70, 0.5), (-35, 70, 1))
    assert not pack.symmetries


def test_mirroring_twice_changes_nothing():
    (mirror,) = load("ragdoll").symmetries
    for places, signs in ((mirror.inputs, mirror.input_signs), (mirror.actions, mirror.action_signs)):
        values = np.arange(1, len(places) + 1)
        assert ((values[places] * signs)[places] * signs == values).all()
        assert (values[places] * signs != values).any()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("body.joints.knee.rest=170", "outside its limits"),
        ("body.joints.knee.limits=[40, 10]", "40 is above 10"),
        ("body.bones.head.mass=0", "0.05"),
        ("control.joint_targets.kne={strength: 1}", 'there is no joint "kne"'),
        ("control.bone_impulses.hand={range: [-2, 2]}", "within ±1"),
        ("task.commands={moves: [walk], pause: 6}", "little time for the move"),
        ("motion.clips.0.frames=['1 2 3']", "a frame is 21 numbers"),
        ("motion.clips.1.leap={height: 0.1}", "both `stride` and `leap`"),
    ],
)
def test_mistakes_are_named(change, words):
    report = check("ragdoll", [change])
    assert report.universe is None
    assert words in report.diagnostics[0].message


def test_without_mujoco_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(ragdoll_universe, "find_spec", lambda name: None)
    (problem,) = check("ragdoll").diagnostics
    assert problem.code == "MISSING_EXTRA"
    assert 'pip install "worldloom[ragdoll]"' in problem.hint
