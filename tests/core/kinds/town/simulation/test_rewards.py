"""Every reward formula, on numbers that can be checked by hand."""

import math

import pytest

from .scripted_episode import drawn, field, place

METERS = {"food": 0.5, "rest": 0.25}
BONUSES = [{"bar": "food", "center": 0.5, "scale": 2}, {"bar": "rest", "center": 0.75, "scale": 4}]
LUCK = [{"id": "luck", "default": 3}]
NOTHING = {"base_reward": 0}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"type": "multiplicative"}, 0.5 * 0.25),
        ({"type": "multiplicative", "base": 8}, 8 * 0.5 * 0.25),
        ({"type": "multiplicative", "base": 0}, 0),
        ({"type": "constant_base_with_shaped_bonus", "base": 8}, 1 + 2 * 0 + 4 * -0.5 + 10 * 3),
        ({"type": "constant_base_with_shaped_bonus", "base_reward": 5}, 5 + 2 * 0 + 4 * -0.5 + 10 * 3),
        ({"type": "additive_unweighted", "base": 8}, 8 + 0.5 + 0.25),
        ({"type": "weighted_sum"}, 2 * 0.5 + 4 * 0.25),
        ({"type": "polynomial"}, 2 * 0.5**0.5 + 4 * 0.25**0.75),
        ({"type": "polynomial", "bar_bonuses": [{"bar": "food", "center": 2, "scale": -4}]}, -4 * 0.5**2),
        ({"type": "threshold_based", "base": 8}, 8 + 2),
        ({"type": "aggregation", "base": 8}, 8 + 0.25),
        ({"type": "aggregation", "base": 8, "bars": []}, 8),
        ({"type": "aggregation", "operation": "max"}, 0.5),
        ({"type": "aggregation", "operation": "mean"}, 0.375),
        ({"type": "aggregation", "operation": "product"}, 0.125),
        ({"type": "vfs_variable", "base": 8}, 8 + 10 * 3),
        ({"type": "hybrid", "base": 8}, 8 + 2 * 0 + 4 * -0.5),
    ],
)
def test_an_extrinsic_type_uses_its_own_fields_and_ignores_the_rest(live, keys, expected):
    every_field = {
        "bars": list(METERS),
        "bar_bonuses": BONUSES,
        "variable_bonuses": [{"variable": "luck", "weight": 10}],
    }
    life = live(meters=METERS, variables=LUCK, reward={"extrinsic": every_field | keys})
    assert life.do("WAIT").reward == pytest.approx(expected)


def test_zero_to_the_power_of_zero_is_one(live):
    extrinsic = {"type": "polynomial", "bar_bonuses": [{"bar": "energy", "center": 0, "scale": 3}]}
    assert live(reward={"extrinsic": extrinsic}).do("WAIT").reward == 3


@pytest.mark.parametrize(("value", "factor"), [(0, 2), (0.25, 3), (0.49, 3), (0.5, 5), (1, 5), (7, 5), (-1, 5)])
def test_a_modifier_takes_the_range_that_holds_the_value_or_else_the_highest(live, value, factor):
    ranges = [{"min": a, "max": b, "multiplier": m} for a, b, m in [(0.5, 1, 5), (0, 0.25, 2), (0.25, 0.5, 3)]]
    reward = {
        "modifiers": {"mood": {"variable": "luck", "ranges": ranges}, "hunger": {"bar": "food", "ranges": ranges}},
        "extrinsic": {"apply_modifiers": ["mood", "hunger"]},
        "shaping": [{"type": "vfs_variable", "variable": "food", "weight": 1}],
    }
    life = live(meters={"food": 0.125}, variables=[{"id": "luck", "default": value}], reward=reward)
    assert life.do("WAIT").reward == 1 * factor * 2 + 0.125  # shaping is not modified


def shaped(kind, **keys):
    return {"extrinsic": NOTHING, "shaping": [{"type": kind, "weight": 4} | keys]}


def at_least(**values):
    return [{"bar": bar, "min_value": value} for bar, value in values.items()]


@pytest.mark.parametrize(
    ("reward", "expected"),
    [
        (shaped("efficiency_bonus", bar="food", threshold=0.5), 4),
        (shaped("efficiency_bonus", bar="rest", threshold=0.5), 0),
        (shaped("economic_efficiency", money_bar="food", min_balance=0.5), 4),
        (shaped("economic_efficiency", money_bar="rest", min_balance=0.5), 0),
        (shaped("crisis_avoidance", bar="food", crisis_threshold=0.25), 4),
        (shaped("crisis_avoidance", bar="rest", crisis_threshold=0.25), 0),
        (shaped("state_achievement", conditions=at_least(food=0.5, rest=0.25)), 4),
        (shaped("state_achievement", conditions=at_least(food=0.5, rest=0.3)), 0),
        (shaped("balance_bonus", bars=["rest", "food"], max_imbalance=0.25), 4),
        (shaped("balance_bonus", bars=["rest", "food"], max_imbalance=0.2), 0),
        (shaped("vfs_variable", variable="luck", weight=-2), -6),
    ],
)
def test_a_term_about_the_state_pays_on_every_step_that_it_holds(live, reward, expected):
    assert live(meters=METERS, variables=LUCK, reward=reward).rewards("WAIT", "WAIT") == [expected, expected]


def test_approach_pays_by_the_straight_line_to_the_nearest_copy(live):
    space = drawn("@.......w", ".........", ".........", ".........", "....w....", w="Well")
    life = live(place("Well"), space=space, reward=shaped("approach_reward", target_affordance="Well", max_distance=10))
    assert life.do("RIGHT").reward == pytest.approx(4 * (1 - 5 / 10))  # 3 across and 4 down
    assert life.do(*["RIGHT"] * 6).reward == pytest.approx(4 * (1 - 1 / 10))


def test_approach_is_never_measured_across_a_wrap_and_never_negative(live):
    reward = shaped("approach_reward", target_affordance="Well", max_distance=2)
    life = live(place("Well", position=[9.5]), space=field((0, 10), boundary="wrap", start=[0.5]), reward=reward)
    assert life.rewards("WAIT", "LEFT", "LEFT") == [0, 4, 2]


def test_approach_to_what_is_not_deployed_pays_nothing(live):
    reward = shaped("approach_reward", target_affordance="Well", max_distance=1e9)
    life = live(place("Well"), place("Inn"), environment={"enabled_affordances": ["Inn"]}, reward=reward)
    assert life.do("WAIT").reward == 0


@pytest.mark.parametrize("reference", ["Bed", "7"])
def test_a_completion_pays_once_whether_it_is_named_by_name_or_id(live, reference):
    life = live(place("Bed", id="7", ticks=2), clock=True, reward=shaped("completion_bonus", affordance=reference))
    assert life.rewards("INTERACT", "INTERACT", "WAIT", "INTERACT", "INTERACT") == [0, 4, 0, 0, 4]


def test_a_streak_outlasts_waiting_but_not_another_use(live):
    reward = shaped("streak_bonus", affordance="Bed", min_streak=2)
    life = live(place("Bed"), place("Inn"), environment={"interaction": "per_affordance"}, reward=reward)
    actions = ["USE_Bed", "USE_Bed", "WAIT", "USE_Bed", "USE_Inn", "USE_Bed", "USE_Bed"]
    assert life.rewards(*actions) == [0, 4, 0, 4, 0, 0, 4]


def test_diversity_pays_from_the_step_that_completes_the_set(live):
    reward = shaped("diversity_bonus", min_unique_affordances=2)
    life = live(place("Bed"), place("Inn"), environment={"interaction": "per_affordance"}, reward=reward)
    assert life.rewards("USE_Bed", "USE_Bed", "USE_Inn", "WAIT") == [0, 0, 4, 4]
    assert life.reset().rewards("USE_Inn") == [0]


def test_timing_goes_by_the_hour_of_the_action_and_adds_up_its_ranges(live):
    ranges = [
        {"start_hour": 22, "end_hour": 1, "affordance": "Bed", "multiplier": 2},
        {"start_hour": 1, "end_hour": 2, "affordance": "Bed", "multiplier": 0.25},
    ]
    reward = shaped("timing_bonus", time_ranges=ranges)
    assert live(place("Bed"), clock=True, reward=reward).rewards(*["INTERACT"] * 24) == [8, 9, 1, *[0] * 19, 8, 8]
    assert live(place("Bed"), clock=False, reward=reward).rewards("INTERACT") == [0]


def test_the_reward_reads_fresh_variables_but_the_hour_before_it_turns(live):
    terms = [{"type": "vfs_variable", "name": name, "variable": name, "weight": 1} for name in ("hour", "step", "food")]
    life = live(meters={"food": {"base_depletion": 0.25}}, clock=True, reward={"shaping": terms}).do("WAIT", "WAIT")
    assert life.info["reward_terms"] == {"extrinsic": 1, "hour": 1, "step": 2, "food": 0.5, "retirement": 0}


@pytest.mark.parametrize(
    ("composition", "total"),
    [
        ({"normalize": True}, math.tanh(2)),
        ({"clip": {"min": 0, "max": 1.5}}, 1.5),
        ({"clip": {"min": 3}}, 3),
        ({"normalize": True, "clip": {"max": 0.9}}, 0.9),
    ],
)
def test_composition_shapes_the_sum_before_the_retirement_bonus(live, composition, total):
    life = live(lifespan=1, reward={"extrinsic": {"base_reward": 2}, "composition": composition}).do("WAIT")
    assert life.reward == pytest.approx(total + 1)
    assert life.info["reward_terms"] == pytest.approx({"extrinsic": 2, "composition": total - 2, "retirement": 1})


def test_terms_of_one_type_are_reported_apart(live):
    terms = [{"type": "vfs_variable", "variable": "luck", "weight": weight} for weight in (1, 2)]
    life = live(variables=LUCK, reward={"shaping": terms}).do("WAIT")
    assert life.info["reward_terms"] == {"extrinsic": 1, "vfs_variable": 3, "vfs_variable 2": 6, "retirement": 0}


@pytest.mark.parametrize(
    ("lifespan", "rewards", "ending"),
    [(9, [1, 1, 1, 0], "food ran out"), (4, [1, 1, 1, 5], "food ran out"), (3, [1, 1, 6], "lived to the end")],
)
def test_death_pays_nothing_and_the_last_step_pays_the_bonus_even_then(live, lifespan, rewards, ending):
    meters, deaths = {"food": {"base_depletion": 0.25}}, [{"meter": "food"}]
    life = live(meters=meters, deaths=deaths, lifespan=lifespan, reward={"retirement_bonus": 5})
    assert life.rewards(*["WAIT"] * len(rewards)) == rewards
    assert (life.info["ending"], life.terminated, life.truncated) == (ending, lifespan > 3, lifespan == 3)


def test_a_retired_agent_stays_retired_and_earns_only_the_bonus(live):
    life = live(meters={"food": {"base_depletion": 0.5}}, deaths=[{"meter": "food"}], lifespan=1)
    assert life.rewards("WAIT", "WAIT") == [2, 1]
    assert (life.meters["food"], life.terminated, life.truncated) == (0, False, True)
    assert live(lifespan=1).rewards("WAIT", "WAIT") == [2, 1]
