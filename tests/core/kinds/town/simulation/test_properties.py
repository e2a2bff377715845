"""What holds in every universe, whatever its rules."""

import itertools
import re
import subprocess
import sys

import numpy as np
from hypothesis import given

from worldloom.universe import load
from worldloom.worlds import open_world

from .random_packs import SEEDED, examples, random_pack


def test_townlets_recorded_episodes_replay(townlet):
    replay = subprocess.run([sys.executable, townlet / "replay.py"], capture_output=True, text=True)
    assert replay.stdout.splitlines() == ["48 of 48 episodes match"], replay.stderr


def script(universe, random, steps, count):
    return np.random.default_rng(random.getrandbits(32)).integers(len(universe.action_names), size=(steps, count))


def play(world, actions):
    """Everything that a learner sees on each step, as copies."""
    for row in actions:
        outcome = world.step(row)
        seen = {"observations": world.observations, "masks": world.action_masks} | vars(outcome)
        yield {name: array.copy() for name, array in seen.items()}
        world.reset(outcome.terminated | outcome.truncated)


def assert_same(steps, other_steps, worlds=slice(None)):
    for seen, other in zip(steps, other_steps, strict=True):
        for name in seen:
            assert np.array_equal(seen[name][worlds], other[name][worlds]), name


@examples(80)
@given(SEEDED)
def test_whatever_compiles_runs_within_its_bounds(random):
    universe = load(random_pack(random))
    world, layout = open_world(universe, 70), universe.observation
    first = world.observations[0].copy()
    for seen in play(world, script(universe, random, 50, 70)):
        observations, meters = seen["observations"], np.array(list(world.describe()["meters"].values()))
        assert ((meters >= 0) & (meters <= 1)).all()
        assert ((layout.low <= observations) & (observations <= layout.high)).all()
        assert (observations == first)[:, ~layout.varies].all()
        assert np.isfinite(seen["rewards"]).all()
        assert not (seen["terminated"] & seen["truncated"]).any()
        assert not seen["masks"][seen["terminated"]].any()


@examples(40)
@given(SEEDED)
def test_an_allowed_use_is_made_and_a_forbidden_one_is_not(random):
    """The mask does not look at money, so none is asked for."""
    source = random_pack(random)
    for name, content in source.files.items():
        source = source.with_file(name, re.sub(rb"\bmoney\b", b"cheer", content))
    universe = load(source, ["training.training.enabled_actions=null"])
    world = open_world(universe, 70)
    uses = [n for n, name in enumerate(universe.action_names) if name == "INTERACT" or name.startswith("USE_")]
    for _, use in zip(play(world, script(universe, random, 30, 70)), itertools.cycle(uses)):
        before, masks = world.get_state(), world.action_masks.copy()
        free = masks[:, universe.action_names.index("WAIT")]  # neither dead nor bound to a use
        world.step(np.full(70, use))
        used = world.get_state()["agents.last_used"] >= 0
        assert np.array_equal(used[free], masks[free, use])
        world.set_state(before)


@examples(30)
@given(SEEDED)
def test_an_allowed_move_on_a_closed_grid_gets_somewhere_and_a_forbidden_one_does_not(random):
    source = random_pack(random, random.choice(["grid 2-D", "grid 3-D"]), random.choice(["clamp", "sticky"]))
    universe = load(source, ["training.training.enabled_actions=null"])
    world, moves = open_world(universe, 70), 2 * universe.geometry.axes
    for actions in script(universe, random, 20, 70) % moves:
        before, allowed = world.describe()["position"], world.action_masks[np.arange(70), actions]
        outcome = world.step(actions)
        assert np.array_equal((world.describe()["position"] != before).any(axis=1), allowed)
        world.reset(outcome.terminated)


@examples(12)
@given(SEEDED)
def test_results_are_the_same_for_any_batch_size_and_thread_count(random):
    universe = load(random_pack(random))
    actions = script(universe, random, 20, 1600)

    def episodes(count, threads):
        return list(play(open_world(universe, count, seed=7, threads=threads), actions[:, :count]))

    whole = episodes(1600, threads=1)
    for count, threads in [(1, 1), (65, 4), (1024, 2), (1600, 3)]:
        assert_same(whole, episodes(count, threads), slice(count))


@examples(30)
@given(SEEDED)
def test_a_saved_state_resumes_exactly_in_another_world(random):
    universe = load(random_pack(random))
    actions = script(universe, random, 60, 9)
    world, other = open_world(universe, 9, seed=1), open_world(universe, 9, seed=2)
    world.difficulty[:] = np.linspace(0, 2, 9)
    list(play(world, actions[:25]))

    other.set_state(world.get_state())

    assert np.array_equal(other.observations, world.observations)
    assert np.array_equal(other.action_masks, world.action_masks)
    assert other.scene(8).stage == world.scene(8).stage
    assert_same(play(world, actions[25:]), play(other, actions[25:]))
