"""The sums that catch a town in which money, or a pivotal meter, cannot last."""

import pytest

BARS = {"bars": [{"name": "energy"}, {"name": "money"}]}
CLOCK = {"environment": {"enable_temporal_mechanics": True}}


def money(amount):
    return [{"meter": "money", "amount": amount}]


def job(pay, **keys):
    return {"name": "Job", "effect_pipeline": {"per_tick": money(pay)}} | keys


@pytest.fixture
def economy(problems):
    def found(*affordances, **files):
        return problems(bars=BARS, affordances={"affordances": list(affordances)}, **files)

    return found


SHOP = {"name": "Shop", "costs": money(0.3)}


def test_a_cost_in_money_needs_a_deployed_source_of_money(economy):
    assert economy(SHOP) == ["error UAC-VAL-002"]
    assert economy(SHOP, job(0.3)) == []
    assert economy(SHOP, job(0.3), training={"environment": {"enabled_affordances": ["Shop"]}}) == ["error UAC-VAL-002"]


def test_a_pack_may_allow_itself_to_be_unfeasible(economy):
    assert economy(SHOP, training={"training": {"allow_unfeasible_universe": True}}) == ["warning UAC-VAL-002"]


def test_only_money_that_is_really_charged_counts_as_outlay(economy):
    gym = {"name": "Gym", "costs": [{"meter": "energy", "amount": 0.9}], "costs_per_tick": money(0.9)}
    assert economy(gym, SHOP, training={"environment": {"enabled_affordances": ["Gym"]}}) == []


@pytest.mark.parametrize(("ticks", "expected"), [(2, ["warning UAC-VAL-002"]), (4, [])])
def test_pay_and_costs_count_for_every_tick(economy, ticks, expected):
    inn = {"name": "Inn", "costs_per_tick": money(0.125), "duration_ticks": 3}
    assert economy(inn, job(0.125, duration_ticks=ticks), training=CLOCK) == expected


@pytest.mark.parametrize(("night_shift", "expected"), [([22, 1], ["warning UAC-VAL-002"]), ([22, 2], [])])
def test_earners_should_be_open_for_twelve_hours_between_them(economy, night_shift, expected):
    jobs = job(0.1, operating_hours=[9, 17]), job(0.1, name="Bar", operating_hours=night_shift)
    assert economy(*jobs, training=CLOCK) == expected
    assert economy(*jobs, training={}) == []


@pytest.mark.parametrize(
    ("own_flag", "listed", "expected"),
    [(True, None, []), (False, None, ["error UAC-VAL-002"]), (True, ["WAIT"], ["error UAC-VAL-002"])],
)
def test_an_action_is_a_source_of_money_if_it_is_enabled(economy, own_flag, listed, expected):
    actions = {"custom_actions": [{"name": "BEG", "effects": {"money": 0.01}, "enabled": own_flag}]}
    assert economy(SHOP, global_actions=actions, training={"training": {"enabled_actions": listed}}) == expected


@pytest.mark.parametrize(
    ("tier", "depletion", "expected"),
    [("pivotal", 0.5, []), ("pivotal", 0.6, ["error UAC-VAL-005"]), ("primary", 0.6, [])],
)
def test_something_must_keep_up_with_a_pivotal_meter(problems, tier, depletion, expected):
    bars = {"bars": [{"name": "energy", "tier": tier, "base_depletion": depletion}]}
    assert problems(bars=bars) == expected  # the bed gives 0.5
