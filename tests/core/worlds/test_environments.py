import copy
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import worldloom
from worldloom import WorldloomError
from worldloom.universe import bundled_names, load

UP, DOWN, LEFT, RIGHT, INTERACT, WAIT = range(6)


@pytest.mark.parametrize("name", bundled_names())
def test_a_bundled_universe_is_registered_and_passes_gymnasiums_checks(name, qapp):
    env = gymnasium.make(f"worldloom/{name}-v0", render_mode="rgb_array")

    with warnings.catch_warnings(action="error", category=UserWarning):
        check_env(env.unwrapped)

    picture = env.unwrapped.render()
    assert picture.dtype == np.uint8
    assert len(np.unique(picture.reshape(-1, 3) @ [1 << 16, 1 << 8, 1])) > 20
    assert load(name).warnings == ()


def test_any_pack_has_an_id_and_can_be_made_again_from_its_spec(write_pack):
    folder = write_pack()

    made = worldloom.make(folder)
    for env in (gymnasium.make("worldloom/Pack-v0", pack=folder), made.spec.make(), copy.deepcopy(made)):
        assert env.reset(seed=0)[1]["meters"] == {"energy": 1.0}


def test_reset_options_and_info_follow_the_contract(write_pack):
    env = worldloom.make(write_pack())

    _, info = env.reset(seed=0, options={"layout": {"Bed": [1, 0]}, "start": [0, 0], "difficulty": 2.0})
    assert info["position"].tolist() == [0, 0]
    assert info["action_mask"].tolist() == [False, True, False, True, False, True]
    assert env.unwrapped.action_names == ("UP", "DOWN", "LEFT", "RIGHT", "INTERACT", "WAIT")

    *_, info = env.step(RIGHT)
    assert info["meters"]["energy"] == 0.875
    assert info["action_mask"][INTERACT]
    assert env.action_masks().tolist() == info["action_mask"].tolist()


def test_death_terminates_and_the_lifespan_truncates(write_pack):
    env = worldloom.make(write_pack(training={"curriculum": {"max_steps_per_episode": 20}}))

    env.reset(seed=0)
    *_, (_, _, terminated, truncated, info) = [env.step(WAIT) for _ in range(16)]
    assert (terminated, truncated, info["ending"]) == (True, False, "energy ran out")

    env.reset(seed=0, options={"difficulty": 0})
    *_, (_, _, terminated, truncated, info) = [env.step(WAIT) for _ in range(20)]
    assert (terminated, truncated, info["ending"]) == (False, True, "lived to the end")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layout": {"Bad": [0, 0]}}, 'did you mean "Bed"'),
        ({"start": [0, 9]}, "start"),
        ({"difficulty": -1}, "difficulty"),
        ({"strat": [0, 0]}, 'did you mean "start"'),
    ],
)
def test_a_bad_option_is_explained(write_pack, options, message):
    with pytest.raises(WorldloomError, match=message):
        worldloom.make(write_pack()).reset(options=options)


@pytest.mark.parametrize("action", [-1, 6, 0.5])
def test_an_action_outside_the_space_is_refused(write_pack, action):
    env = worldloom.make(write_pack())
    env.reset()

    with pytest.raises(WorldloomError, match="action"):
        env.step(action)


def test_a_world_of_a_vector_resets_on_the_step_after_its_end(write_pack):
    envs = gymnasium.make_vec("worldloom/Pack-v0", 3, pack=write_pack())
    assert envs.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    envs.reset(seed=0)

    steps = [envs.step(np.full(3, WAIT)) for _ in range(17)]

    assert [step[2].all() for step in steps] == [False] * 15 + [True, False]
    assert [step[4]["meters"]["energy"][0] for step in steps[-3:]] == [0.0625, 0, 1]
    assert [step[1][0] for step in steps[-3:]] == [1, 0, 0]


def test_what_a_step_returned_is_not_overwritten_by_the_next():
    envs = worldloom.make_vec("village", 4)
    envs.reset(seed=[0, 1, 2, 3])
    observations, rewards, _, _, info = envs.step(np.full(4, WAIT))
    kept = [array.copy() for array in (observations, rewards, info["action_mask"])]

    for _ in range(3):
        envs.step(np.full(4, UP))

    for array, before in zip((observations, rewards, info["action_mask"]), kept, strict=True):
        np.testing.assert_array_equal(array, before)


def test_stable_baselines_learns_with_no_glue():
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    envs = make_vec_env("worldloom/economy-v0", n_envs=8, seed=0)
    model = PPO("MlpPolicy", envs, n_steps=64, batch_size=128, learning_rate=3e-3, seed=0, device="cpu")
    before, _ = evaluate_policy(model, envs, 16, deterministic=False)

    after, _ = evaluate_policy(model.learn(10_000), envs, 16, deterministic=False)

    assert after > 2 * before


KINDS_OF_WORLD = ["village", "2048", "ragdoll", "gym:CartPole-v1"]


@pytest.mark.parametrize("pack", KINDS_OF_WORLD)
def test_each_of_a_list_of_seeds_begins_its_world_as_make_does(pack):
    envs, lone = worldloom.make_vec(pack, 3), worldloom.make(pack)
    for seeds in ([7, 3, 7], (1, 2, 3), np.array([5, 4, 3])):
        assert np.array_equal(envs.reset(seed=seeds)[0], [lone.reset(seed=int(seed))[0] for seed in seeds])
    assert np.array_equal(envs.reset(seed=[None, 9, None])[0][1], lone.reset(seed=9)[0])


@pytest.mark.parametrize("pack", KINDS_OF_WORLD)
@pytest.mark.parametrize("seed", [None, 4, [5, 5, 5]])
def test_a_reset_mask_leaves_the_other_worlds_alone(pack, seed):
    envs, twin = worldloom.make_vec(pack, 3), worldloom.make_vec(pack, 3)
    envs.action_space.seed(0)
    actions = envs.action_space.sample()
    for each in (twin, envs):
        each.reset(seed=0)
        before, *_ = each.step(actions)
    kept = before.copy()

    after, _ = envs.reset(seed=seed, options={"reset_mask": np.array([False, True, False])})

    assert np.array_equal(before, kept)
    assert (after == before).all(axis=1).tolist() == [True, False, True]
    assert seed is None or np.array_equal(after[1], worldloom.make(pack).reset(seed=5)[0])
    assert np.array_equal(envs.step(actions)[0][::2], twin.step(actions)[0][::2])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"seed": [1, 2]}, "2 seeds for 3 worlds"),
        ({"seed": [[1], 2, 3]}, "whole number"),
        ({"seed": [1, -2, 3]}, "whole number"),
        ({"options": {"reset_mask": [0, 2]}}, "3 truth values"),
    ],
)
def test_a_bad_reset_of_a_vector_is_explained(arguments, words):
    with pytest.raises(WorldloomError, match=words):
        worldloom.make_vec("village", 3).reset(**arguments)
