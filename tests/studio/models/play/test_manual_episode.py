import random

import pytest

from worldloom.universe import bundled_names, load
from worldloom_studio.models.play import key_bindings
from worldloom_studio.models.play.manual_episode import ManualEpisode

WITH_CHOICES = [name for name in bundled_names() if name != "ragdoll"]


def take(game, *names):
    for name in names:
        game.act(game.universe.action_names.index(name))
    return game.message


def wait(game, steps=1):
    take(game, *["WAIT"] * steps)


@pytest.fixture
def at_the_bed(write_pack):
    """A game whose agent stands on a Bed with these settings, in the top left corner, and has a wall to its right."""

    def begin(**bed):
        meters = [{"name": "energy", "initial": 0.5}, {"name": "money", "initial": 0.25}]
        effects = {"on_completion": [{"meter": "energy", "amount": 0.1}]}
        wages = {"on_completion": [{"meter": "money", "amount": 0.5}]}
        places = [
            {"name": "Bed", "position": [0, 0], "duration_ticks": 1, "effect_pipeline": effects} | bed,
            {"name": "Job", "position": [2, 2], "duration_ticks": 1, "effect_pipeline": wages},
        ]
        pack = write_pack(
            bars={"bars": meters},
            affordances={"affordances": places},
            substrate={"type": "grid", "grid": {"map": "...\n@#.\n...\n"}},
            training={"environment": {"enable_temporal_mechanics": True}},
        )
        take(game := ManualEpisode(load(pack)), "UP")
        return game

    return begin


def test_an_episode_is_played_to_its_end(write_pack):
    game = ManualEpisode(load(write_pack()))

    wait(game, 20)

    assert (game.scene.step, game.scene.ending) == (16, "energy ran out")
    assert (game.total_reward, game.reward_totals["extrinsic"], game.last_rewards["extrinsic"]) == (15, 15, 0)
    assert not game.action_mask.any()
    game.restart()
    assert (game.scene.step, game.total_reward) == (0, 0)


def test_a_masked_action_takes_no_step_and_is_explained(at_the_bed):
    game = at_the_bed()

    assert take(game, "UP") == "UP is blocked by the edge of the world."
    assert take(game, "DOWN") == ""
    assert take(game, "RIGHT") == "RIGHT is blocked by a wall."
    assert take(game, "INTERACT") == "There is nothing here to use."
    assert game.scene.step == 2


@pytest.mark.parametrize(
    ("bed", "reason"),
    [
        ({"operating_hours": [20, 24]}, "is closed until 20:00"),
        ({"capabilities": [{"type": "cooldown", "cooldown_ticks": 5}]}, "is cooling down until step 7"),
        ({"availability": [{"meter": "energy", "min": 0.8}]}, "needs energy to be at least 0.8"),
        ({"availability": [{"meter": "energy", "max": 0.3}]}, "needs energy to be at most 0.3"),
        (
            {"capabilities": [{"type": "prerequisite", "required_affordances": ["Job"]}]},
            "needs a completed use of Job first",
        ),
        ({"costs_per_tick": [{"meter": "money", "amount": 0.2}]}, "costs 0.2 money, and the agent had 0.05"),
    ],
)
def test_a_use_that_fails_says_why(at_the_bed, bed, reason):
    assert take(at_the_bed(**bed), "INTERACT", "INTERACT") == f"Bed {reason}."


def test_a_use_that_allows_no_early_exit_holds_the_player(at_the_bed):
    game = at_the_bed(duration_ticks=3, capabilities=[{"type": "multi_tick", "early_exit_allowed": False}])

    assert take(game, "INTERACT", "DOWN") == "Bed cannot be left before its use is finished."
    assert take(game, "INTERACT", "INTERACT", "DOWN") == ""


@pytest.mark.parametrize("name", WITH_CHOICES)
def test_every_refusal_in_a_bundled_town_has_a_reason_of_its_own(name):
    game, chance = ManualEpisode(load(name)), random.Random(0)
    for _ in range(60):
        action = chance.randrange(len(game.action_mask))
        is_refused, step = not game.action_mask[action], game.scene.step
        game.act(action)
        assert game.scene.step == step + (not is_refused)
        assert not is_refused or (game.message and "cannot be used now" not in game.message)
        if game.is_over:
            game.restart()


def test_an_edit_keeps_the_episode_where_it_fits(write_pack):
    pack = write_pack()
    game = ManualEpisode(load(pack))
    wait(game, 4)

    game.set_universe(load(pack, ["bars.bars.energy.base_depletion=0.25"]))
    wait(game)
    assert (game.scene.step, game.scene.gauges[0].value) == (5, 0.5)

    game.set_universe(load(pack, ["substrate.grid.width=9"]))
    assert "new episode" in game.message
    assert (game.scene.step, game.total_reward) == (0, 0)


def test_an_episode_that_has_not_begun_takes_new_starting_values(write_pack):
    game = ManualEpisode(load(pack := write_pack()))

    game.set_universe(load(pack, ["bars.bars.energy.initial=0.5"]))
    assert game.scene.gauges[0].value == 0.5


def test_the_arrows_follow_the_axes_in_view():
    universe = load("tesseract")

    bound = {
        choice.key: universe.action_names[choice.index] for choice in key_bindings.discrete_bindings(universe, (2, 3))
    }

    assert [bound[key] for key in ("Left", "Down", "PgUp")] == ["DIM2_NEG", "DIM3_POS", "DIM0_NEG"]


@pytest.mark.parametrize("name", [*WITH_CHOICES, "gym:Taxi-v4", "gym:Acrobot-v1"])
def test_every_action_is_offered_and_no_key_is_used_twice(name):
    universe = load(name)

    choices = key_bindings.discrete_bindings(universe)

    bound = [choice.key for choice in choices if choice.key]
    assert sorted(choice.index for choice in choices) == list(range(len(universe.action_names)))
    assert len({*bound, key_bindings.RESTART_KEY}) == len(bound) + 1


def test_held_keys_push_levers_to_their_ends():
    levers = [
        key_bindings.ContinuousBinding("a", -2, 2, ("Left", "Right")),
        key_bindings.ContinuousBinding("b", 0, 1, ("Down", "Up")),
    ]

    assert key_bindings.continuous_action(levers, [0, 0.5], {"Left"}).tolist() == [-2, 0.5]
    assert key_bindings.continuous_action(levers, [0, 0.5], {"Right", "Up"}).tolist() == [2, 1]
