import math

import numpy as np
import pytest

from worldloom.errors import WorldloomError
from worldloom.extend import ActionSpec

NAMES = ("LEFT", "STAY", "RIGHT", "HOLD", "FIRE")
DISCRETE = ActionSpec.of(NAMES)
CHOICES = ActionSpec.of(NAMES, choices={"move": 3, "gun": 2})
CONTINUOUS = ActionSpec.of(("push", "turn"), bounds=(np.float32([2, -np.inf]), np.float32([6, np.inf])))


@pytest.mark.parametrize("spec", [DISCRETE, CHOICES, CONTINUOUS], ids=lambda spec: spec.form)
def test_random_actions_are_those_of_the_gymnasium_space_and_pass_the_check(spec):
    actions = spec.sample(np.random.default_rng(0), np.ones((50, spec.size), bool))
    assert (actions.shape, actions.dtype) == (spec.zeros(50).shape, spec.dtype)
    assert all(action in spec.gymnasium_space() for action in actions)
    np.testing.assert_array_equal(spec.checked(actions, 50), actions)
    assert spec.fits(actions.astype(np.float32))
    assert spec.fits(spec.zeros(0))
    assert not spec.fits(actions[:, None])


def test_each_choice_obeys_its_own_part_of_the_mask_unless_that_allows_nothing():
    masks = np.tile([True, False, True, False, False], (200, 1))
    actions = CHOICES.sample(np.random.default_rng(0), masks)
    assert {*map(tuple, actions.tolist())} == {(0, 0), (0, 1), (2, 0), (2, 1)}


def test_probabilities_add_up_within_each_choice():
    logits, mask = np.array([0, 9, math.log(3), math.log(4), 0]), np.array([True, False, True, True, True])
    assert CHOICES.probabilities(logits, mask) == pytest.approx([1 / 4, 0, 3 / 4, 4 / 5, 1 / 5])
    assert CHOICES.alternatives(3).tolist() == [False, False, False, False, True]


def test_actions_are_put_in_words():
    assert [DISCRETE.describe(4), CHOICES.describe([2, 1]), CONTINUOUS.describe([3, -1])] == [
        "FIRE",
        "RIGHT, FIRE",
        "+3.00 -1.00",
    ]
    assert (CHOICES.summary, CHOICES.listing()[1]) == ("5 actions in 2 choices", "gun: HOLD | FIRE")


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([[0, 2]], "gun must be from 0 to 1"),
        ([[-1, 0]], "move must be from 0 to 2"),
        ([1], "one for each choice"),
        ([[0.0, 1.0]], "whole numbers"),
    ],
)
def test_an_option_that_a_choice_lacks_is_refused(actions, message):
    with pytest.raises(WorldloomError, match=message):
        CHOICES.checked(np.array(actions), 1)


@pytest.mark.parametrize(
    ("names", "fields", "message"),
    [
        (NAMES, {"choices": {"move": 3, "gun": 3}}, "add up to the 5"),
        (NAMES, {"choices": {"move": 5, "gun": 0}}, "1 or more"),
        (("OFF", "ON") * 2, {"choices": {"lamp": 2, "fan": 2}}, "OFF repeats"),
        (NAMES, {"choices": {"move": 5}, "bounds": (np.zeros(5), np.ones(5))}, "not both"),
        (NAMES, {"bounds": (np.zeros(4), np.ones(4))}, "each of 5"),
    ],
)
def test_a_declaration_that_contradicts_itself_is_refused(names, fields, message):
    with pytest.raises(WorldloomError, match=message):
        ActionSpec.of(names, **fields)
