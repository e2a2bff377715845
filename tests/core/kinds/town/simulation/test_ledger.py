"""The ledger, the events and the sentence, against small packs worked out by hand and against random ones."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from worldloom.analysis.episodes import Episode, Moment
from worldloom.analysis.events import events_of
from worldloom.analysis.fates import fate_of
from worldloom.analysis.ledger import ledger_of
from worldloom.universe import check, load
from worldloom.worlds import open_world

from .random_packs import SEEDED, examples, random_pack
from .scripted_episode import grid, place

USE, WAIT = "INTERACT", "WAIT"
HOME = grid(start=[0, 0])
STARVING = [{"meter": "energy"}]


def moment_of(world):
    return Moment(world.universe, world.get_state(), world.scene(), None, world.action_masks[0].copy(), None)


def scripted(universe, actions, seed=0):
    """An episode with no network behind it. It stops at the agent's end."""
    world = open_world(universe, seed=seed)
    moments = [moment_of(world)]
    for action in actions:
        if moments[-1].scene.ending is None:
            world.step(np.array([universe.action_names.index(action)]))
            moments.append(moment_of(world))
    return Episode(None, tuple(moments))


def sixteenths(entries):
    return {cause.name: 16 * amount for cause, amount in entries.items()}


def booked(life, *actions, meter="energy"):
    account = ledger_of(scripted(life.universe, actions)).meters[meter]
    return [sixteenths(account.at(index + 1)) for index in range(len(actions))]


def assert_adds_up(episode):
    ledger, scenes = ledger_of(episode), episode.scenes
    for number, account in enumerate(ledger.meters.values()):
        values = [scene.gauges[number].value for scene in scenes]
        steps = [math.fsum(account.at(index).values()) for index in range(1, len(scenes))]
        np.testing.assert_allclose(steps, np.diff(values), rtol=0, atol=1e-15)
        assert math.fsum(account.between().values()) == pytest.approx(values[-1] - values[0], abs=1e-13)
        for cause in account.causes:
            amounts = account.amounts[account.cause_indices == account.causes.index(cause)]
            assert cause.kind != "unexplained" or abs(amounts).max() < 1e-6
            assert cause.kind not in ("depletion", "cascade", "modulation") or (amounts < 0).all()
    rewards = [math.fsum(ledger.reward.at(index).values()) for index in range(len(scenes))]
    np.testing.assert_allclose(rewards, [scene.reward for scene in scenes], rtol=1e-12, atol=1e-12)
    fate = fate_of(episode, ledger)
    assert fate.died == scenes[-1].died
    assert not fate.cause_fractions or sum(fate.cause_fractions.values()) == pytest.approx(1)


@examples(50)
@given(SEEDED)
def test_it_adds_up_in_any_universe(random):
    universe = load(random_pack(random))
    names = [*universe.action_names, *[name for name in universe.action_names if name.startswith(USE)] * 4]
    assert_adds_up(scripted(universe, random.choices(names, k=30), random.getrandbits(16)))


def test_it_adds_up_in_townlets_packs(townlet):
    packs = [check(file.parent).universe for file in sorted(townlet.glob("configs/L[0-3]*/bars.yaml"))]
    assert all(packs)
    for seed, universe in enumerate(packs):
        names = [*universe.action_names, USE, USE]
        assert_adds_up(scripted(universe, np.random.default_rng(seed).choice(names, 120), seed))


def test_threads_do_not_mix_their_books():
    universe = load("village")
    episodes = [scripted(universe, np.random.default_rng(n).choice(universe.action_names, 40), n) for n in range(4)]

    def totals(episode):
        return [account.between() for account in ledger_of(episode).meters.values()]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(totals, episodes * 3)) == [*map(totals, episodes)] * 3


def test_a_meters_own_rates_are_told_apart(live):
    rates = {"base_depletion": 1 / 16, "base_move_depletion": 2 / 16, "base_interaction_cost": 3 / 16}
    assert booked(live(meters={"energy": rates}, space=HOME), "RIGHT", USE) == [
        {"moving": -2, "depletion": -1},
        {"interacting": -3, "depletion": -1},
    ]


def test_each_cascade_and_modulation_has_its_own_entry(live):
    ends = {"source": "food", "target": "energy"}
    cascades = {
        "cascades": [ends | {"threshold": 0.5, "strength": 0.25}, ends | {"threshold": 1, "strength": 0.25}],
        "modulations": [ends | {"base_multiplier": 0.25, "range": 1, "baseline_depletion": 1 / 16}],
    }
    life = live(meters={"energy": 1, "food": 0.25}, cascades=cascades)
    # 1/16 * (0.25 + 0.75); 0.25 * (0.5 - 0.25) / 0.5; 0.25 * (1 - 0.25) / 1
    assert booked(life, WAIT) == [{"food modulation": -1, "food cascade": -2, "food cascade 2": -3}]


@pytest.mark.parametrize("clock", [False, True])
def test_what_clipping_cuts_off_is_not_booked(live, clock):
    gym = place("Gym", interaction_type="instant", costs={"energy": 0.5}, on_start={"mood": 0.5})
    life = live(gym, meters={"energy": {"initial": 0.125, "base_depletion": 0.0625}, "mood": 0.75}, clock=clock)
    assert booked(life, USE, USE) == [{"Gym cost": -2}, {}]
    assert booked(life, USE, USE, meter="mood") == [{"Gym": 4}, {}]


def test_an_overdraft_that_an_effect_covers_is_paid_in_full(live):
    inn = place("Inn", interaction_type="instant", costs={"energy": 0.25}, on_start={"energy": 0.5})
    assert booked(live(inn, meters={"energy": 0.125}, clock=True), USE) == [{"Inn cost": -4, "Inn": 8}]


def test_leaving_early_and_failing_are_causes_of_their_own(live):
    never = {"type": "probabilistic", "success_probability": 0}
    amounts = {"per_tick": {"energy": 1 / 16}, "on_early_exit": {"energy": -2 / 16}, "on_failure": {"energy": -3 / 16}}
    life = live(
        place("Bed", never, ticks=2, on_completion={"energy": 1}, position=[0, 0], **amounts),
        meters={"energy": 0.5},
        space=HOME,
        clock=True,
    )
    assert booked(life, USE, USE, USE, "RIGHT")[1::2] == [{"Bed": 1, "Bed failing": -3}, {"leaving Bed early": -2}]
    uses = events_of(scripted(life.universe, [USE] * 3))
    assert [(event.index, event.kind, event.affordance) for event in uses] == [(1, "used", "Bed"), (3, "used", "Bed")]


def test_a_custom_actions_cost_effect_and_write_are_told_apart(live):
    write = {"variable_id": "energy", "expression": "energy / 2"}
    nap = {"name": "NAP", "costs": {"energy": 0.125}, "effects": {"energy": 0.375}, "writes": [write]}
    assert booked(live(meters={"energy": 0.5}, actions=[nap]), "NAP") == [{"NAP cost": -2, "NAP": 6, "NAP write": -6}]


def test_the_reward_is_split_as_the_kernel_splits_it():
    universe = load("economy")
    actions = np.random.default_rng(0).integers(len(universe.action_names), size=10)
    world, reward = open_world(universe), ledger_of(scripted(universe, np.take(universe.action_names, actions))).reward
    for index, action in enumerate(actions, 1):
        terms = dict(zip(universe.reward_terms, world.step(action[None]).reward_terms[0], strict=True))
        entries = {cause.name: amount for cause, amount in reward.at(index).items()}
        assert entries == pytest.approx({name: amount for name, amount in terms.items() if amount}, abs=1e-6)


def test_a_change_of_rules_is_followed_and_an_edited_state_is_owned_up_to(live):
    slow, fast = (live(meters={"energy": {"base_depletion": rate}}).universe for rate in (1 / 16, 3 / 16))
    world, wait = open_world(slow), np.array([slow.action_names.index(WAIT)])
    moments = [moment_of(world)]
    for change in (lambda: None, lambda: world.change_rules(fast), lambda: world.difficulty.fill(2)):
        change()
        world.step(wait)
        moments.append(moment_of(world))
    edited = moments[-1].state | {"slots": moments[-1].state["slots"] + np.float32(1 / 16)}
    episode = Episode(None, (*moments[:-1], replace(moments[-1], state=edited)))
    entries = [sixteenths(ledger_of(episode).meters["energy"].at(index)) for index in (1, 2, 3)]
    assert entries == [{"depletion": -1}, {"depletion": -3}, {"depletion": -6, "unexplained changes": 1}]
    assert [(event.index, event.reason) for event in events_of(episode)] == [
        (2, "The rules changed."),
        (3, "The difficulty went from 1 to 2."),
    ]


@pytest.mark.parametrize(
    ("capabilities", "keys", "obstacle", "reason"),
    [
        ([], {"costs": {"money": 0.5}}, "money", "Bed costs 0.5 money, and the agent had 0.25."),
        ([], {"operating_hours": [9, 17]}, "hours", "Bed is closed until 09:00."),
        ([{"type": "cooldown", "cooldown_ticks": 5}], {}, "cooldown", "Bed is cooling down until step 6."),
        ([{"type": "meter_gated", "meter": "money", "min": 0.5}], {}, "gate", "Bed needs money to be at least 0.5."),
        (
            [{"type": "prerequisite", "required_affordances": ["Job"]}],
            {},
            "prerequisite",
            "Bed needs a completed use of Job first.",
        ),
    ],
)
def test_a_refusal_says_why(live, capabilities, keys, obstacle, reason):
    bed = place("Bed", *capabilities, interaction_type="instant", position=[0, 0], **keys)
    life = live(bed, place("Job", position=[2, 2]), meters={"money": 0.25}, space=HOME, clock=True)
    last = events_of(scripted(life.universe, [USE, USE]))[-1]
    assert (last.index, last.kind, last.affordance) == (2, "refused", "Bed")
    assert (last.refusal.obstacle, last.reason) == (obstacle, reason)


def test_waiting_at_a_closed_door_is_one_refusal_and_passing_it_is_none(live):
    life = live(place("Shop", operating_hours=[9, 17], position=[1, 0]), space=HOME, clock=True)
    events = events_of(scripted(life.universe, ["RIGHT", "RIGHT", "LEFT", WAIT, WAIT, WAIT]))
    assert [(event.index, event.kind) for event in events] == [(4, "refused")]


def test_a_death_names_its_chief_cause_and_the_help_that_was_refused(live):
    bed = place("Bed", interaction_type="instant", costs={"money": 0.5}, on_start={"energy": 1}, position=[0, 0])
    cascade = {"source": "hunger", "target": "energy", "threshold": 1, "strength": 3 / 16}
    meters = {"energy": {"base_depletion": 1 / 16}, "hunger": 0, "money": 0}
    life = live(bed, meters=meters, deaths=STARVING, space=HOME, cascades={"cascades": [cascade]})
    fate = fate_of(scripted(life.universe, [USE, WAIT, USE, USE]))
    assert str(fate) == (
        "Energy ran out at step 4: 75% went to the hunger cascade; Bed was refused 3 times for lack of money."
    )
    assert [event.index for event in fate.refusals] == [1, 3, 4]


def test_only_the_last_decline_is_blamed(live):
    meters = {"energy": {"initial": 0.75, "base_move_depletion": 0.5}}
    actions = [{"name": "NAP", "effects": {"energy": 1}}, {"name": "RUN", "costs": {"energy": 1}}]
    life = live(meters=meters, deaths=STARVING, space=HOME, actions=actions)
    assert str(fate_of(scripted(life.universe, ["RIGHT", "NAP", "RUN"]))) == (
        "Energy ran out at step 3: since step 2, 100% went to the RUN cost; nothing restored it."
    )


@pytest.mark.parametrize(
    ("death", "action", "sentence"),
    [
        (
            {"operator": ">=", "value": 1, "label": "burst"},
            "HOT",
            "Heat rose to 1 at step 2 (burst): 100% came from HOT",
        ),
        ({"operator": ">", "value": 0.5}, "HOT", "Heat rose above 0.5 at step 1: 100% came from HOT"),
        ({"operator": "==", "value": 0.75}, "HOT", "Heat hit 0.75 at step 1: 100% came from HOT"),
        ({"operator": "==", "value": 0.25}, "COLD", "Heat hit 0.25 at step 1: 100% went to COLD"),
        ({"operator": "<", "value": 0.25}, "COLD", "Heat fell below 0.25 at step 2: 100% went to COLD"),
        ({"operator": "<=", "value": 0.5}, WAIT, "Heat fell to 0.5 at step 1: it was there from the start."),
        ({"operator": ">", "value": 1}, "HOT", "It lived all 3 steps: the closest call was heat at 1, at step 2."),
    ],
)
def test_every_operator_has_its_words(live, death, action, sentence):
    actions = [{"name": "HOT", "effects": {"heat": 0.25}}, {"name": "COLD", "effects": {"heat": -0.25}}]
    life = live(meters={"heat": 0.5}, deaths=[{"meter": "heat"} | death], actions=actions, lifespan=3)
    assert str(fate_of(scripted(life.universe, [action] * 3))).startswith(sentence)
