import sys

import gymnasium
import numpy as np
import pytest

from toy_environments import toy
from worldloom import WorldloomError
from worldloom.universe import at_stage, check, load, read_pack

CARTPOLE = "gym:CartPole-v1"


def only_problem(pack, overrides=()):
    (problem,) = check(pack, overrides).diagnostics
    return problem


def test_an_id_is_a_whole_pack():
    universe = load(CARTPOLE)
    assert (universe.kind, universe.name, universe.lifespan, universe.warnings) == ("gym", "CartPole-v1", 500, ())
    assert (universe.action_names, universe.action_bounds) == (("LEFT", "RIGHT"), None)
    assert universe.observation.high == pytest.approx([4.8, np.inf, 0.41887903, np.inf])


def test_a_copy_means_the_same_and_an_argument_changes_that(tmp_path):
    read_pack(CARTPOLE).write(tmp_path)
    assert load(tmp_path).hash == load(CARTPOLE).hash
    assert load(tmp_path, ["gym.arguments.sutton_barto_reward=true"]).hash != load(CARTPOLE).hash


@pytest.mark.parametrize(
    ("name", "overrides", "labels"),
    [
        ("CartPole-v1", [], ["lasted to the end", "lost the pole"]),
        ("Acrobot-v1", [], ["ran out of time", "swung up"]),
        ("toy/Toy-v0", [], ["ran out of time", "succeeded", "failed", "was cut off"]),
        ("toy/Toy-v0", ["gym.termination=failure", "gym.lifespan=9"], ["lasted to the end", "failed"]),
    ],
)
def test_endings_say_what_termination_means(name, overrides, labels):
    assert [ending.label for ending in load(f"gym:{name}", overrides).endings] == labels


def test_an_environment_with_no_time_limit_is_guarded_unless_the_pack_gives_one():
    assert (load("gym:CliffWalking-v1").lifespan, load("gym:CliffWalking-v1").cut_off) == (100_000, 2)
    assert load("gym:CliffWalking-v1", ["gym.lifespan=50"]).lifespan == 50


@pytest.mark.parametrize(("sees", "image"), [("colour", (3, 4, 6)), ("planes", (2, 4, 6)), ("grey", (1, 4, 6))])
def test_an_image_is_described_channels_first(sees, image):
    layout = load(*toy(sees)).observation
    assert [field.image for field in layout.fields] == [image]
    assert (layout.low.max(), layout.high.min()) == (0, 1)


def test_discrete_values_are_named_from_their_start():
    universe = load(*toy())
    assert universe.observation.names == ("observation=-1", "observation=0", "observation=1")
    assert universe.action_names == ("action=5", "action=6", "action=7")


def test_unbounded_actions_are_given_bounds():
    assert only_problem(*toy(does="unbounded")).code == "UNBOUNDED_ACTIONS"
    universe = load(*toy("offset", "unbounded", "gym.action_limit=2"))
    assert [side.tolist() for side in universe.action_bounds] == [[-2, 3, -5], [2, 5, -3]]
    assert not universe.warnings


def test_arguments_arrive_with_their_types():
    universe = load(*toy("offset", "offset", "gym.arguments.anything=[8, 8.0, 1e-3, false, 4x4, {a: null}]"))
    assert repr(universe.pack.gym.arguments["anything"]) == "[8, 8.0, 0.001, False, '4x4', {'a': None}]"


@pytest.mark.parametrize(
    ("pack", "overrides", "code", "words"),
    [
        ("gym:CartPol-v1", [], "UNKNOWN_ENVIRONMENT", 'did you mean "CartPole-v1"'),
        ("gym:cartpole", [], "UNKNOWN_ENVIRONMENT", 'did you mean "CartPole-v1"'),
        ("gym:ALE/Pong-v5", [], "UNKNOWN_ENVIRONMENT", "WORLDLOOM_GYM_MODULES"),
        ("gym:worldloom/village-v0", [], "UNKNOWN_ENVIRONMENT", "a Worldloom pack already"),
        ("gym:", [], "BAD_VALUE", "cannot be empty"),
        ("gym:toy/Needy-v0", [], "MISSING_DEPENDENCY", "Box2D is not installed"),
        ("gym:toy/Wayward-v0", [], "NONDETERMINISTIC", "does not follow its seed"),
        (*toy(sees="words"), "UNSUPPORTED_SPACE", "Text observation space"),
        (*toy(does="pair"), "UNSUPPORTED_SPACE", "Tuple action space"),
        (*toy(does="vast"), "LIMIT", "action space has size 1,000,000,002"),
        (*toy(sees="vast"), "LIMIT", "1,000,000,000"),
        ("gym:FrozenLake-v1", ["gym.arguments.is_slipery=no"], "UNKNOWN_KEY", 'did you mean "is_slippery"'),
        ("gym:Pendulum-v1", ["gym.arguments.g=strong"], "BROKEN_ENVIRONMENT", "TypeError"),
        (CARTPOLE, ["gym.arguments.render_mode=human"], "BAD_VALUE", "cannot set render_mode"),
        (CARTPOLE, ["gym.arguments.max_episode_steps=5"], "BAD_VALUE", "`lifespan`"),
        (*toy("offset", "offset", "gym.arguments.anything=../model.xml"), "BAD_VALUE", "single word"),
        (*toy("offset", "offset", "gym.arguments.anything=[{a: 'os:getcwd'}]"), "BAD_VALUE", "single word"),
    ],
)
def test_a_problem_is_explained(pack, overrides, code, words):
    problem = only_problem(pack, overrides)
    assert (problem.code, problem.file) == (code, "gym.yaml")
    assert words in f"{problem.message} {problem.hint}"


def test_only_the_user_can_have_a_module_imported(tmp_path, monkeypatch):
    code = "import gymnasium\ngymnasium.register('Mine-v0', 'toy_environments:Toy')\n"
    (tmp_path / "my_environments.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    assert "would import a module" in only_problem("gym:my_environments:Mine-v0").message
    assert "my_environments" not in sys.modules

    monkeypatch.setenv("WORLDLOOM_GYM_MODULES", "my_environments")
    assert load("gym:Mine-v0").observation.size == 3
    del gymnasium.registry["Mine-v0"]

    monkeypatch.setenv("WORLDLOOM_GYM_MODULES", "absent_module")
    assert "cannot import absent_module" in only_problem(CARTPOLE).message


@pytest.mark.parametrize(
    "override",
    [
        "gym.action_limit=3",
        "training.environment.vision_range=3",
        "training.training.enabled_actions=[LEFT]",
        "training.curriculum.max_steps_per_episode=9",
        "training.curriculum.difficulty=0.5",
        "training.curriculum.type=adversarial",
        "training.curriculum.stages=[{difficulty: 0.5}]",
        "training.curriculum.stages=[{overrides: {drive_as_code.drive_as_code.retirement_bonus: 2}}]",
        "drive_as_code.drive_as_code.extrinsic.base_reward=2",
        "drive_as_code.drive_as_code.composition.clip.max=1",
        "drive_as_code.drive_as_code.intrinsic.apply_modifiers=[hunger]",
    ],
)
def test_a_setting_that_means_nothing_here_is_reported(override):
    problem = only_problem(CARTPOLE, [override])
    assert (problem.severity, problem.code) == ("warning", "UNUSED_SETTING")
    assert problem.file == override.partition(".")[0] + ".yaml"


def test_the_files_of_a_town_do_not_belong(tmp_path):
    read_pack(CARTPOLE).write(tmp_path)
    with pytest.raises(WorldloomError, match='there is no file "bars"'):
        load(tmp_path, ["bars.bars=[]"])
    (tmp_path / "cascades.yaml").write_text("cascades: []")
    assert only_problem(tmp_path).message == "cascades.yaml has no effect on a Gymnasium environment"
    (tmp_path / "bars.yaml").write_text("bars: []")
    assert "both a town and a Gymnasium environment" in only_problem(tmp_path).message


def test_stages_may_change_the_arguments_and_the_lifespan():
    stages = "training.curriculum.stages=[{overrides: {gym.arguments.is_slippery: no, gym.lifespan: 20}}, {name: Ice}]"
    universe = load("gym:FrozenLake-v1", [stages])
    first, second = at_stage(universe, 1), at_stage(universe, 2)
    assert (first.pack.gym.arguments, first.lifespan) == ({"is_slippery": False}, 20)
    assert (second.pack.gym.arguments, second.lifespan) == ({}, 100)

    larger = "training.curriculum.stages=[{overrides: {gym.arguments.map_name: 8x8}}]"
    assert only_problem("gym:FrozenLake-v1", [larger]).code == "BAD_STAGE"
