import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import worldloom
from quirky_environments import quirky
from worldloom import WorldloomError
from worldloom.kinds.gym import compiler
from worldloom.runs import Run
from worldloom.training import Trainer, evaluate, load_policy, random_policy
from worldloom.universe import check, load
from worldloom.worlds import open_world


def trained(tmp_path, pack, overrides, steps=12_000, **more):
    return worldloom.train(pack, tmp_path / "run", overrides=overrides, steps=steps, **more)


@pytest.mark.parametrize("case", [("Scaled", "tiny"), ("Scaled", "pinned"), ("Scaled", "offset"), ("Masked", "info")])
def test_an_environment_with_a_quirk_is_learned(tmp_path, case):
    run = trained(tmp_path, *quirky(*case), steps=20_000)
    assert evaluate(run.universe(), load_policy(run), 10).mean_return == 8


def test_worlds_that_share_one_array_each_see_their_own_number():
    shared, plain = (open_world(load(*quirky(name)), 8) for name in ("OneArray", "Echo"))
    for world in (shared, plain):
        world.step(np.zeros(8, int))
    assert np.array_equal(shared.observations, plain.observations)


@pytest.mark.parametrize("variant", ["info", "method", "observation"])
def test_a_mask_is_taken_from_wherever_the_environment_gives_it(variant):
    universe = load(*quirky("Masked", variant))
    world = open_world(universe, 6)
    assert (~world.action_masks).nonzero()[1].tolist() == (3 - world.observations[:, -1]).tolist()
    assert evaluate(universe, random_policy(universe), 30).mean_length == 8


@pytest.mark.parametrize("algo", ["dqn", "muzero"])
def test_no_learner_takes_a_masked_action(tmp_path, algo):
    with Trainer.start(load(*quirky("Masked", "method")), tmp_path, algo) as trainer:
        while trainer.progress.episodes < 8:
            next(trainer)
        assert trainer.progress.mean_length == 8


def test_no_action_leaves_its_space_by_rounding():
    world = open_world(load(*quirky("Narrow")), 2)
    assert world.step(np.float32([[9], [-9]])).rewards == pytest.approx([0.1, -0.3])
    low, high = (float(side[0]) for side in world.universe.action_bounds)
    assert -0.3 <= low < high <= 0.1


@pytest.mark.parametrize(
    ("variant", "words"),
    [
        ("old_reset", "`reset` must return two values"),
        ("old_step", "four values, as in the old Gym, and must return five: observation, reward, terminated"),
        ("shape", "the shape (2,), but its space has (1,)"),
        ("class", "is -1, outside Discrete(4)"),
        ("fraction", "is 1.5, outside Discrete(4)"),
        ("words", "not an array of numbers"),
        ("nan", "the environment's observation is NaN"),
        ("infinite", "the environment's observation is infinite"),
        ("nan_reward", "the reward is NaN"),
        ("no_reward", "the reward is None"),
        ("two_rewards", "must be a single number"),
        ("short_mask", "for each of the 4 actions"),
        ("exit", "raises SystemExit (quirky_environments.py:"),
        ("unlisted", "raises KeyError: 'unlisted' (quirky_environments.py:"),
    ],
)
def test_validation_names_what_an_environment_does_wrong(variant, words):
    (problem,) = check(*quirky("Faulty", variant)).diagnostics
    assert (problem.severity, problem.code) == ("error", "BROKEN_ENVIRONMENT")
    assert words in problem.message


@pytest.mark.parametrize(
    ("variant", "words"), [("nan", "observation is NaN"), ("nan_reward", "reward is NaN"), ("exit", "SystemExit")]
)
def test_a_late_fault_stops_training_and_is_blamed_on_the_environment(tmp_path, cli, variant, words):
    late = [f"--set=gym.arguments={{variant: {variant}, episode: 30}}", "--out", tmp_path / "run"]
    said = cli("train", "gym:quirky/Faulty-v0", "--steps", 100_000, *late, status=1).stderr
    assert words in said
    assert "at step 5 of the episode with seed" in said
    assert "learning_rate" not in said
    assert Run.open(tmp_path / "run").checkpoints()


def test_training_goes_on_after_a_fault_as_if_it_had_not_happened(tmp_path, monkeypatch):
    def weights_after(name, *, has_fault):
        with Trainer.start(load(*quirky("Masked", "info")), tmp_path / name) as trainer:
            next(trainer)
            if has_fault:
                rewards = iter([0.0] * 5)  # So it fails in the middle of the batch.
                with monkeypatch.context() as patch:
                    patch.setattr("quirky_environments.Masked.reward", lambda *_: next(rewards))
                    with pytest.raises(WorldloomError, match="checkpoint of step 0"):
                        next(trainer)
            while trainer.steps < 3000:
                next(trainer)
            return trainer.policy().network.state_dict()

    torch.testing.assert_close(weights_after("a", has_fault=True), weights_after("b", has_fault=False), rtol=0, atol=0)


def test_a_nan_in_the_observation_that_ends_an_episode_does_no_harm():
    universe = load(*quirky("Faulty", "last_nan", "gym.arguments.episode=0"))
    assert evaluate(universe, random_policy(universe), 2).mean_length == 5


@pytest.mark.parametrize("variant", ["numpy", "python", "torch"])
def test_one_seed_gives_one_life_under_a_global_generator(variant):
    def life(count, seed):
        world = open_world(universe, count, seed=seed)
        return [(world.step(np.zeros(count, int)), world.observations[0, 0])[1] for _ in range(7)]

    def callers():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    before, universe = callers(), load(*quirky("Global", variant))
    assert not universe.warnings
    assert life(1, seed=0) == life(3, seed=0) != life(3, seed=1)
    assert callers() == before


def test_an_episode_with_no_time_limit_ends_by_itself():
    universe = load(*quirky("Slow"))
    assert evaluate(universe, random_policy(universe), 1).mean_length == 1_500


def test_an_endless_episode_is_cut_off_and_reported(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(compiler, "MAX_EPISODE_STEPS", 50)
    training = cli("train", "gym:quirky/Slow-v0", "--steps", 4096, "--out", tmp_path / "run")
    scoring = cli("eval", tmp_path / "run", "--episodes", 2, "--json")
    assert "was cut off unfinished, after 50 steps" in training.stderr
    assert "2 of 2 episodes had not ended after 50 steps" in scoring.stderr
    assert json.loads(scoring.stdout)["endings"]["was cut off"] == 1
    outcome = [(world := open_world(load(*quirky("Slow")))), *(world.step(np.array([0])) for _ in range(50))][-1]
    assert (outcome.truncated[0], outcome.terminated[0], world.scene().died) == (True, False, False)


@pytest.mark.parametrize(
    ("variant", "colour"),
    [("shares", [0, 153, 102]), ("floats", [0, 153, 102]), ("planes", [0, 153, 102]), ("grey", [153] * 3)],
)
def test_a_picture_keeps_its_colour_in_any_usual_form(variant, colour):
    picture = open_world(load(*quirky("Drawn", variant))).scene().stage.picture
    assert (picture.width, picture.height, list(picture.rgb()[:3])) == (8, 6, colour)


def test_a_picture_that_goes_wrong_is_named_and_no_film_is_written(tmp_path, cli, qapp):
    run = trained(tmp_path, *quirky("Drawn", "nothing"), steps=1)
    result = cli("export", run.path, "--video", tmp_path / "film.gif", status=1)
    assert "`render` returns None" in result.stderr
    assert "Wrote" not in result.output
    assert not (tmp_path / "film.gif").exists()


def test_a_film_of_bars_says_why_it_has_no_picture(tmp_path, cli, qapp, monkeypatch):
    monkeypatch.setattr("quirky_environments.Slow.metadata", {"render_modes": []})
    run = trained(tmp_path, *quirky("Slow", "blind"), steps=1)
    assert "has no picture of its own" in cli("export", run.path, "--video", tmp_path / "film.gif", "--to", 1).stderr


def test_without_pygame_no_film_is_written(tmp_path, cli, qapp, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    run = trained(tmp_path, "gym:CartPole-v1", [], steps=1)
    assert "pip install pygame-ce" in cli("export", run.path, "--video", tmp_path / "film.gif", status=1).stderr
    assert not (tmp_path / "film.gif").exists()


def in_a_process(code, *arguments, **variables):
    paths = os.pathsep.join([str(Path(__file__).parents[3]), *sys.path])
    inherited = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "MUJOCO_GL"}
    command = [sys.executable, "-c", code, *arguments]
    env = inherited | variables | {"PYTHONPATH": paths}
    return subprocess.run(command, env=env, capture_output=True, text=True, check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_mujoco_draws_with_no_display_or_says_why_not():
    code = """
from worldloom.universe import load
from worldloom.worlds import open_world
worlds = [open_world(load("gym:InvertedPendulum-v5")) for _ in range(2)]
stages = [world.scene().stage for world in worlds * 2]
print(stages[-1].note or len({stage.picture for stage in stages}))
"""
    pytest.importorskip("gymnasium.envs.mujoco")
    result = in_a_process(code)
    assert result.stdout == "1\n" or "EGL does not work" in result.stdout
    assert "Traceback" not in result.stderr
    assert "MUJOCO_GL=glfw" in in_a_process(code, MUJOCO_GL="glfw").stdout


def test_what_an_environment_prints_stays_out_of_the_json(tmp_path, cli):
    assert json.loads(cli("train", "gym:quirky/Talkative-v0", "--steps", 1, "--out", tmp_path, "--json").stdout)
    assert json.loads(cli("inspect", "gym:quirky/Talkative-v0", "--set=gym.lifespan=7", "--format", "json").stdout)
    code = """
import os, quirky_environments
quirky_environments.Talkative.info = lambda _: os.write(1, b"from C") and {}
from worldloom_studio.program import main
main()
"""
    assert json.loads(in_a_process(code, "validate", "gym:quirky/Talkative-v0", "--json").stdout)["valid"]


def test_a_run_notes_the_versions_of_gymnasium_and_of_the_environments_package(tmp_path, monkeypatch):
    monkeypatch.setattr("quirky_environments.__version__", "2.5", raising=False)
    versions = trained(tmp_path, *quirky("Echo"), steps=1).manifest.versions
    assert (versions["quirky_environments"], versions["gymnasium"]) == ("2.5", sys.modules["gymnasium"].__version__)
    assert load("gym:InvertedPendulum-v5").modules == ("gymnasium", "mujoco")
