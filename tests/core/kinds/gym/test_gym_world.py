import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import worldloom
from toy_environments import toy
from worldloom.universe import load
from worldloom.worlds import open_world


def original(world):
    """Gymnasium's own environment, and its observation at the start of the world's episode."""
    env = gymnasium.make(world.universe.spec.id, **world.universe.pack.gym.arguments)
    return env, env.reset(seed=int(world.get_state()["seeds"][0]))[0]


def finish(world, actions):
    for action in actions:
        outcome = world.step(np.array([action]))
    return outcome


def lake(row):
    return open_world(load("gym:FrozenLake-v1", [f"gym.arguments={{desc: [{row}], is_slippery: false}}"]))


@pytest.mark.parametrize("name", ["CartPole-v1", "Acrobot-v1", "Pendulum-v1", "MountainCarContinuous-v0"])
def test_an_episode_is_the_one_that_gymnasium_gives(name):
    world = open_world(load(f"gym:{name}"), seed=3)
    env, observation = original(world)
    env.action_space.seed(0)
    ended = False
    while not ended:
        assert np.array_equal(world.observations[0], observation)
        action = env.action_space.sample()
        outcome = world.step(np.array([action]))
        observation, reward, terminated, truncated, _ = env.step(action)
        assert outcome.rewards[0] == np.float32(reward)
        assert (outcome.terminated[0], outcome.truncated[0]) == (terminated, truncated)
        ended = terminated or truncated


@pytest.mark.parametrize(
    ("sees", "inputs"),
    [
        ("offset", lambda value: np.eye(3)[value + 1]),
        ("scalar", lambda value: [float(value)]),
        ("matrix", lambda value: [*value[0], *value[1]]),
        ("colour", lambda value: np.concatenate([value[..., channel].ravel() for channel in range(3)]) / 255),
        ("planes", lambda value: value.ravel() / 255),
        ("grey", lambda value: value.ravel() / 255),
        ("nested", lambda value: [*np.eye(2)[value["hand"][0]], *value["hand"][1]]),
    ],
)
def test_an_observation_becomes_a_row_of_inputs(sees, inputs):
    world = open_world(load(*toy(sees)), 2)
    env, observation = original(world)
    for _ in range(5):
        assert world.observations[0] == pytest.approx(inputs(observation))
        world.step(np.array([0, 0]))
        observation, *_ = env.step(5)


@pytest.mark.parametrize(
    ("does", "action", "paid"),
    [
        ("offset", 2, 7),
        ("matrix", [0.5, 1, 9, -1], 0.5 + 1 + 2 - 1),
        ("whole", [2.7], 3),
        ("unbounded", [50, 50, 50], 1 + 4 - 3),
    ],
)
def test_an_action_reaches_the_environment_within_its_own_space(does, action, paid):
    assert open_world(load(*toy(does=does))).step(np.array([action])).rewards[0] == paid


@pytest.mark.parametrize(("row", "ending", "died"), [("SG", "reached the goal", False), ("SH", "fell in a hole", True)])
def test_the_last_reward_tells_success_from_failure(row, ending, died):
    world = lake(row)
    assert finish(world, [2]).terminated[0]
    assert (world.scene().ending, world.scene().died) == (ending, died)


def test_an_ended_world_stands_still_even_after_it_is_restored():
    world, restored = lake("SFG"), lake("SFG")
    assert finish(world, [2, 2]).rewards[0] == 1
    restored.set_state(world.get_state())
    for each in (world, restored):
        outcome = finish(each, [0])
        assert (outcome.rewards[0], outcome.terminated[0], each.observations[0].tolist()) == (0, True, [0, 0, 1])
        assert each.scene().stage.score == 1


def test_other_arguments_need_new_episodes():
    universe = load("gym:Pendulum-v1")
    world = open_world(universe)
    assert not world.change_rules(load(universe.source, ["gym.arguments.g=2"]))
    assert world.universe is universe


def test_a_scene_carries_the_picture_that_gymnasium_draws():
    world = open_world(load("gym:CartPole-v1"))
    env = gymnasium.make("CartPole-v1", render_mode="rgb_array")
    env.reset(seed=int(world.get_state()["seeds"][0]))
    finish(world, [1, 1, 1])
    scene = world.scene()
    for _ in range(3):
        env.step(1)
    assert scene.stage.picture.rgb() == env.render().tobytes()
    assert len(scene.stage.picture.packed) < 20_000
    assert (scene.action, scene.stage.score, scene.pace) == ("RIGHT", 3, 50)
    assert [gauge.text for gauge in scene.gauges] == [f"{value:z.2f}" for value in world.observations[0]]


def test_without_pygame_a_scene_has_bars_and_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    stage = open_world(load("gym:CartPole-v1")).scene().stage
    assert stage.picture is None
    assert [bar.name for bar in stage.bars] == ["cart_position", "cart_velocity", "pole_angle", "pole_velocity"]
    assert "pip install pygame-ce" in stage.note


def test_an_environment_that_cannot_draw_shows_what_it_observes():
    world = open_world(load(*toy("colour")))
    assert world.scene().stage.picture.rgb() == original(world)[1].tobytes()

    stage = open_world(load(*toy("wide"))).scene().stage
    assert len(stage.bars) == 48
    assert stage.note == "toy/Toy-v0 has no picture of its own. These are the first 48 inputs."


@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric and normalized)")
@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1"])
def test_make_gives_an_environment_that_gymnasium_accepts(name):
    check_env(worldloom.make(f"gym:{name}"), skip_render_check=True)


def test_make_vec_restarts_worlds_on_the_step_after_their_end(tmp_path):
    load("gym:Pendulum-v1", ["gym.lifespan=2"]).source.write(tmp_path)
    envs = worldloom.make_vec(tmp_path, 3)
    envs.reset(seed=0)
    steps = [envs.step(envs.action_space.sample()) for _ in range(5)]
    assert [truncated.all() for *_, truncated, _ in steps] == [False, True, False, False, True]
    assert [rewards.any() for _, rewards, *_ in steps] == [True, True, False, True, True]
