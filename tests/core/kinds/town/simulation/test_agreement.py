"""The kernel against the plain reading of the rules, on random universes."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from worldloom.universe import load
from worldloom.worlds import open_world

from .random_packs import BOUNDARIES, ENCODINGS, METRICS, SEEDED, SUBSTRATES, examples, random_pack
from .reference import interaction, observation
from .reference.town import ReferenceTown

STEPS = 60


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("substrate", SUBSTRATES)
@examples(6)
@given(SEEDED, st.sampled_from(list(itertools.product(METRICS, ENCODINGS))))
def test_the_kernel_does_what_the_rules_say(substrate, boundary, random, metric_and_encoding):
    play_side_by_side(load(random_pack(random, substrate, boundary, *metric_and_encoding)), random)


def play_side_by_side(universe, random):
    """Mostly allowed actions, with a taste for using things; some masked ones, and some after the end."""
    world = open_world(universe, seed=random.randrange(1000))
    world.difficulty[:] = random.choice([1, 1, 0.2, 1.5])
    town = begin(world)
    for _ in range(STEPS):
        allowed = list(itertools.compress(town.actions, world.action_masks[0]))
        uses = [action for action in allowed if action in town.uses]
        action = random.choice(random.choice([uses, uses, allowed, town.actions]) or town.actions)

        outcome = world.step(np.array([town.actions.index(action)]))
        terms = town.step(action, lucky=completed_just_now(world))

        assert_same_state(world, town)
        rounding = 1e-5 * max(1, *map(abs, terms))
        assert outcome.reward_terms[0].tolist() == pytest.approx(terms, abs=rounding)
        assert outcome.rewards[0] == pytest.approx(sum(terms), abs=rounding)
        assert (outcome.terminated[0], outcome.truncated[0]) == (bool(town.death), town.retired and not town.death)
        if town.death or town.retired:
            assert universe.endings[outcome.endings[0]].label == (
                town.death.label if town.death else "lived to the end"
            )
            if random.random() < 0.5:
                world.reset()
                town = begin(world)


def begin(world):
    """Chance is the kernel's: the plain town takes the layout that was drawn, once it is seen to be lawful."""
    stage = world.scene().stage
    layout = [(place.name, place.position) for place in stage.places]
    town = ReferenceTown(world.universe.pack, layout, stage.agent, world.difficulty[0])
    assert list(world.universe.action_names) == town.actions
    assert_lawful_layout(town)
    assert_same_state(world, town)
    return town


def completed_just_now(world):
    state = world.get_state()
    names = [affordance.name for affordance in world.universe.affordances]
    return set(itertools.compress(names, state["history.completed_at"][0] == state["agents.step"][0]))


def assert_lawful_layout(town):
    space, fixed, drawn = town.space, [], []
    legend = space.settings.legend if space.kind == "grid" else {}
    for affordance in town.deployed:
        symbols = [symbol for symbol, name in legend.items() if town.name_of(name) == affordance.name]
        homes = [*map(space.point, affordance.positions), *itertools.chain(*map(space.marked, symbols))]
        positions = [place.position for place in town.copies(affordance.name)]
        assert len(positions) == (affordance.copies or len(homes) or 1)
        homes = [] if town.pack.environment.randomize_affordances else homes
        assert positions[: len(homes)] == homes
        fixed, drawn = fixed + homes, drawn + positions[len(homes) :]
    assert len(town.places) == len(fixed) + len(drawn)
    assert all(space.contains(point) and point not in space.walls for point in [town.position, *drawn])
    assert not space.starts or town.position in space.starts
    if drawn and space.kind in ("grid", "gridnd"):
        assert len(set(drawn) - {town.position, *fixed}) == len(drawn)
        assert space.starts or town.position not in fixed


def assert_same_state(world, town):
    facts, stage = world.describe(), world.scene().stage
    assert {name: values[0] for name, values in facts["meters"].items()} == town.meters
    assert tuple(facts["position"][0]) == town.position
    assert world.action_masks[0].tolist() == observation.mask(town)
    np.testing.assert_allclose(world.observations[0], observation.observe(town), rtol=1e-6, atol=2e-6)
    assert set(stage.cues) == {cue for cue, shows in observation.cues(town).items() if shows}
    assert [place.available for place in stage.places] == [interaction.is_open(town, place) for place in town.places]
