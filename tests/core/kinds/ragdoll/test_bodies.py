import math

import mujoco
import numpy as np
import pytest

import worldloom
from worldloom.kinds.ragdoll import tables
from worldloom.kinds.ragdoll.constants import RagdollEnding
from worldloom.kinds.ragdoll.motion.library import build_library
from worldloom.kinds.ragdoll.physics import ground
from worldloom.kinds.ragdoll.physics.model import build_model, terrain_heights
from worldloom.kinds.ragdoll.schema.task import MOVES
from worldloom.kinds.ragdoll.simulation.harness import Harness
from worldloom.kinds.ragdoll.skeleton import JOINTS, mirror_name
from worldloom.kinds.ragdoll.universe import REWARD_TERMS
from worldloom.universe import at_stage, load
from worldloom.worlds import open_world

STILL = "task.start={joints: 0, tilt: 0, speed: 0}"


def ragdoll(*changes):
    return load("ragdoll", ["training.curriculum={type: static}", *changes])


def idle(world, steps=1):
    for _ in range(steps):
        outcome = world.step(np.zeros((world.count, len(world.universe.action_names))))
    return outcome


def seen(world, name):
    return world.observations[:, world.universe.observation.names.index(name)]


def test_the_model_is_what_the_yaml_says():
    pack = ragdoll("body.bones.head.mass=6", "body.joints.knee.strength=123", "body.bones.upper_leg.length=0.5")
    model = build_model(pack.pack.body, pack.action_scales, pack.pack.task.terrain)
    assert (model.nbody - 1, model.nu) == (17, 18)
    assert model.body("head").mass[0] == 6
    assert model.body("left_lower_leg").pos[2] == -0.5
    assert model.actuator_forcerange[JOINTS.index("right_knee")].tolist() == [-123, 123]
    assert np.degrees(model.joint("left_knee").range) == pytest.approx([0, 140])
    assert [model.joint(number + 1).name for number in range(18)] == list(JOINTS)


def test_nothing_but_its_motors_holds_it_up():
    world = open_world(ragdoll(), 20)
    assert (idle(world, 300).endings == RagdollEnding.FELL).all()


def test_a_body_in_the_air_falls_freely():
    world = open_world(ragdoll(STILL))
    state = world.get_state()
    state["pose"][0, 2] += 3
    world.set_state(state)
    idle(world, 15)
    assert seen(world, "velocity[z]")[0] == pytest.approx(-9.81 / 2, rel=0.01)


def test_a_shove_adds_its_speed_on_time():
    world = open_world(ragdoll(STILL, "task.pushes={speed: 0.5, every: 0.2}"), 8)
    idle(world, 6)
    assert np.hypot(seen(world, "velocity[x]"), seen(world, "velocity[y]")).max() < 0.1
    idle(world)
    assert np.hypot(seen(world, "velocity[x]"), seen(world, "velocity[y]")) == pytest.approx(0.5, abs=0.15)
    assert math.hypot(*world.scene().stage.last_push) == pytest.approx(0.5)


def test_a_person_can_push_one_body_and_send_it_somewhere():
    world = open_world(ragdoll(STILL), 2)
    world.push(1, (0.0, 0.8))
    world.aim(1, (0.0, -4.0))
    assert seen(world, "velocity[y]") == pytest.approx([0, 0.8])
    assert seen(world, "direction[y]") == pytest.approx([0, -1])
    assert world.scene(1).stage.route.array.tolist() == [[0, -4, 0]]
    assert (world.scene(0).lifespan, world.scene(1).lifespan) == (300, 1200)


def test_the_reward_of_a_quiet_stand_is_its_weights():
    world = open_world(ragdoll(STILL, "motion.matching.blend=0"))
    terms = dict(zip(REWARD_TERMS, idle(world).reward_terms[0].tolist(), strict=True))
    full = {"alive": 0.1, "upright": 0.15, "height": 0.05, "velocity": 0.35, "facing": 0.1, "turning": 0.05}
    assert terms == pytest.approx(
        dict.fromkeys(REWARD_TERMS, 0) | full | {"imitation": 0.2, "footwork": 0.2}, abs=0.012
    )


def test_a_change_of_action_costs_its_mean_square():
    world = open_world(ragdoll(STILL))
    outcome = world.step(np.full((1, 18), 0.5))
    assert outcome.reward_terms[0, REWARD_TERMS.index("jerk")] == pytest.approx(-0.2 * 0.5**2)


def test_imitation_fades_by_its_half_life_to_its_floor():
    world = open_world(ragdoll(STILL, "motion.fading={half_life: 0.2, floor: 0.5}"))
    assert idle(world, 6).factors[0, 0] == pytest.approx(0.75)
    outcome = idle(world, 6)
    assert outcome.factors[0, 0] == pytest.approx(0.625)
    assert outcome.reward_terms[0, REWARD_TERMS.index("imitation")] == pytest.approx(0.2 * 0.625, abs=0.01)


def test_the_mirror_image_of_a_body_observes_the_mirrored_values():
    pack = ragdoll("task.start={joints: 15, tilt: 10, speed: 0.5}")
    world, (mirror,) = open_world(pack, 2), pack.symmetries
    state, places = world.get_state(), [JOINTS.index(mirror_name(joint)) for joint in JOINTS]
    signs = np.where(np.array(JOINTS) == "waist_roll", -1, 1)
    pose, velocity = state["pose"], state["velocity"]
    pose[1] = [*pose[0, :7] * (1, -1, 1, 1, -1, 1, -1), *pose[0, 7:][places] * signs]
    velocity[1] = velocity[0] * [1, -1, *[1] * 22]
    world.set_state(state)
    action = np.random.default_rng(0).uniform(-0.3, 0.3, 18)
    for _ in range(3):
        world.step(np.array([action, action[mirror.actions] * mirror.action_signs]))
    assert world.observations[1] == pytest.approx(world.observations[0][mirror.inputs] * mirror.input_signs, abs=0.02)


def test_the_ground_that_it_senses_is_the_ground_that_it_stands_on():
    pack = at_stage(load("ragdoll"), 6)
    model, heights = (
        build_model(pack.pack.body, pack.action_scales, pack.pack.task.terrain),
        terrain_heights(pack.pack.task.terrain),
    )
    data = mujoco.MjData(model)
    data.qpos[2] = -10
    mujoco.mj_forward(model, data)
    for x, y in np.random.default_rng(0).uniform((-3, -6), (13, 56), (100, 2)):
        depth = mujoco.mj_ray(model, data, [x, y, 9.0], [0, 0, -1.0], None, True, -1, np.zeros(1, np.int32))
        assert ground.height_at(heights, x, y) == pytest.approx(9 - depth, abs=1e-4)
    smooth = ground.heightfield((5.0, 30.0), 0, 0)
    assert ground.height_at(smooth, 3, 10) - ground.height_at(smooth, 2, 10) == pytest.approx(math.tan(math.pi / 6))


def test_a_pillar_is_sensed_on_its_side_and_touching_it_fails():
    world = open_world(ragdoll(STILL, "task.terrain.obstacles=1"))
    state = world.get_state()
    state["pillars"][0, 0] = 1.5 * np.cos(np.radians(48)), 1.5 * np.sin(np.radians(48))
    world.set_state(state)
    assert seen(world, "obstacle[left 48°]")[0] == pytest.approx(1 - (1.5 - 0.35) / 3)
    assert seen(world, "obstacle[right 48°]")[0] == 0
    assert not idle(world).terminated[0]
    state["pillars"][0, 0] = 0, 0.55
    world.set_state(state)
    assert idle(world).endings[0] == RagdollEnding.HIT_AN_OBSTACLE


@pytest.mark.parametrize(
    ("move", "verdict"),
    [
        ("stand", RagdollEnding.PASSED),
        ("walk", RagdollEnding.WENT_TOO_SLOWLY),
        ("turn", RagdollEnding.DID_NOT_TURN),
        ("crouch", RagdollEnding.DID_NOT_CROUCH),
        ("jump", RagdollEnding.DID_NOT_JUMP),
    ],
)
def test_standing_still_passes_only_as_standing(move, verdict):
    world = open_world(ragdoll(STILL, "task.seconds=0.5", f"task.commands.moves=[{move}]"))
    outcome = idle(world, 15)
    assert (outcome.truncated[0], outcome.endings[0]) == (True, verdict)


@pytest.mark.parametrize(
    ("flaw", "verdict"),
    [
        ({}, RagdollEnding.PASSED),
        ({"travelled": 12.5}, RagdollEnding.WENT_TOO_FAST),
        ({"travelled": 7.5}, RagdollEnding.WENT_TOO_SLOWLY),
        ({"airborne": 30}, RagdollEnding.HOPPED),
        ({"alternations": 17}, RagdollEnding.SHUFFLED),
        ({"left_reach": 2.0}, RagdollEnding.SHUFFLED),
    ],
)
def test_a_walk_is_judged_by_its_speed_flight_and_steps(flaw, verdict):
    world = open_world(ragdoll(STILL, "task.commands.moves=[walk]"))
    state = world.get_state()
    sound = {"steps": 300, "travelled": 10, "footfalls": 20, "alternations": 20, "left_falls": 10, "right_falls": 10}
    for name, value in (
        sound | {"left_reach": 4.5, "right_reach": 4.5, "left_down": 1, "right_down": 1} | flaw
    ).items():
        state[f"tally.{name}"][:] = value
    state["agents.step"][:] = 299
    world.set_state(state)
    assert idle(world).endings[0] == verdict


def test_the_teacher_goes_to_the_nearest_frame_and_fades_over():
    pack = ragdoll(STILL, "task.commands.moves=[walk]")
    library, world = build_library(pack.pack.motion.clips, pack.pack.body), open_world(pack, 2)
    walking = np.flatnonzero(library.links["move"] == MOVES.index("walk"))
    state, poses = world.get_state(), library.frames[walking[[3, 17]]]
    state["pose"][:, 2], state["pose"][:, 7:] = poses[:, tables.HEIGHT], poses[:, :18]
    state["velocity"][:, 0], state["velocity"][:, 6:] = 1, poses[:, tables.FRAME_JOINT_VELOCITIES :]
    world.set_state(state)
    world.step(
        (poses[:, :18] - library.frames[0, :18]) / np.radians([gear.magnitude for gear in pack.action_scales.values()])
    )
    after = world.get_state()
    assert after["agents.frame"] - walking[0] == pytest.approx([4, 18], abs=3)
    assert after["agents.blending"].tolist() == [6, 6]
    assert seen(world, "teacher[left,pace]").tolist() == [0, 0]
    idle(world)
    assert seen(world, "teacher[left,pace]").all()


def test_the_teacher_steps_when_a_standing_body_stumbles():
    pack = ragdoll(STILL)
    world, purposes = open_world(pack, 2), build_library(pack.pack.motion.clips, pack.pack.body).links["move"]
    world.push(1, (-0.6, 0.0))
    idle(world)
    assert purposes[world.get_state()["agents.frame"]].tolist() == [tables.STAND, tables.RECOVER]


def test_a_procedural_walk_keeps_its_standing_foot_still():
    pack = load("ragdoll").pack
    frames = build_library([pack.motion.clips[1]], pack.body).frames[1:]
    flat = frames[2:8]
    assert flat[:, tables.FEATURES + tables.LANDMARK_SIZE] + flat[:, tables.FORWARD_SPEED] == pytest.approx(0, abs=0.02)
    assert frames[:, tables.FOOT_HEIGHTS].max() == pytest.approx(0.08, abs=0.015)


@pytest.mark.parametrize("speed", [1e4, 1e30, np.nan])
def test_a_blow_up_ends_one_episode_and_shows_no_broken_number(speed, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    world = open_world(ragdoll(), 3)
    idle(world, 2)
    good = world.observations.copy()
    world._physics._batch.bind("qfrc_applied")[1, 10] = speed * 1e3
    outcome = idle(world)
    assert (outcome.truncated.tolist(), outcome.endings[1]) == ([False, True, False], RagdollEnding.BLEW_UP)
    assert world.observations[1] == pytest.approx(good[1], abs=1e-5)
    assert 0 < outcome.rewards[1] < 2
    assert world.describe()["blow_ups"].tolist() == [0, 1, 0]
    assert not capfd.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_fallen_body_is_shown_sinking_to_the_ground():
    world = open_world(ragdoll())
    idle(world, 300)
    stage = world.scene().stage
    assert stage.fall_poses.array[0] == pytest.approx(stage.pose.array)
    assert 0 < stage.fall_poses.array[-1, 2, 2, 3] < 0.35  # the height of the neck


@pytest.mark.parametrize(
    ("change", "reached"), [("{range: [-50, 60]}", 55), ("{range: [-50, 20]}", 20), ("{strength: 0.02}", -3)]
)
def test_in_the_harness_an_action_goes_as_far_as_its_range_and_strength_allow(change, reached):
    pack = ragdoll(f"control.joint_targets.hip_pitch={change}")
    harness, hip = Harness(pack.pack.body, pack.action_scales), JOINTS.index("left_hip_pitch")
    for _ in range(90):
        harness.step(np.eye(18)[hip])
    assert harness.angles[hip] - 11 == pytest.approx(reached, abs=8)


def test_the_scene_follows_an_edit_of_the_rules():
    world, edited = open_world(ragdoll()), ragdoll("task.goal.reach=0.75")
    assert world.scene().stage.reach != 0.75

    assert world.change_rules(edited)

    assert world.scene().stage.reach == 0.75


def test_it_is_a_gymnasium_environment():
    env = worldloom.make("ragdoll", render_mode="rgb_array")
    _, info = env.reset(seed=0)
    assert info["command"] == "stand"
    assert len(np.unique(env.render())) > 50
    envs = worldloom.make_vec("ragdoll", 4)
    envs.reset(seed=0)
    assert envs.step(envs.action_space.sample())[0].shape == (4, 107)
