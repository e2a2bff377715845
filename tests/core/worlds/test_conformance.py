"""What the World protocol promises, asked of every kind of world. A new kind adds a line to PACKS."""

import numpy as np
import pytest

from toy_environments import toy
from worldloom import WorldloomError
from worldloom.universe import load
from worldloom.universe.kinds import built_in_kinds
from worldloom.worlds import open_world

LIFESPAN = 12
SHORT = {"town": "training.curriculum.max_steps_per_episode", "gym": "gym.lifespan", "game": "tiles.lifespan"}
PACKS = {
    "town": ("village", []),
    "discrete actions": ("gym:CartPole-v1", []),
    "continuous actions": ("gym:Pendulum-v1", []),
    "chance in every step": ("gym:FrozenLake-v1", []),
    "tiles": ("2048", []),
    "ragdoll": ("ragdoll", ["task.pushes={speed: 0.5, every: 0.2}", "training.curriculum={type: static}"]),
    "ragdoll on terrain": (
        "ragdoll",
        [
            "task.commands={moves: [walk], targets: 2}",
            "task.terrain={slopes: [5, 10], roughness: 0.03, obstacles: 2}",
            "control.observation=original",
            "control.actions=bone_impulses",
            "training.curriculum={type: static}",
        ],
    ),
    "images": toy("colour", "matrix"),
}
BOARD = "tictactoe", ["board.width=4"]
"""Its lifespan is its 12 cells, and a game that lasts is drawn rather than cut short."""


@pytest.fixture(scope="module", params=[*PACKS, "board"])
def universe(request):
    return living(load(*PACKS[request.param]), LIFESPAN) if request.param in PACKS else load(*BOARD)


with_a_time_limit = pytest.mark.parametrize("universe", PACKS, indirect=True)


def living(universe, steps):
    change = f"task.seconds={steps / 30}" if universe.kind == "ragdoll" else f"{SHORT[universe.kind]}={steps}"
    return load(universe.source, [change])


def actions_for(world, step):
    """World i is given the same action whatever the size of its batch."""
    size = len(world.universe.action_names)
    streams = [np.random.default_rng([step, index]) for index in range(world.count)]
    if bounds := world.universe.action_bounds:
        return np.array([stream.uniform(*bounds) for stream in streams], np.float32)
    if world.universe.players == 2:  # An illegal move would end the game at once.
        return np.argmax([stream.random(size) for stream in streams] * world.action_masks, axis=1)
    return np.array([stream.integers(size) for stream in streams])


def live(world, steps):
    """Everything that a learner sees, as [step, world, value]."""
    seen = []
    for step in steps:
        outcome = world.step(actions_for(world, step))
        flags = (outcome.rewards, outcome.terminated, outcome.truncated)
        final = np.column_stack([world.observations, *flags])
        world.reset(outcome.terminated | outcome.truncated)
        seen.append(np.column_stack([final, world.observations, world.action_masks]))
    return np.array(seen)


def test_every_kind_of_pack_is_covered():
    assert {load(*pack).source.kind for pack in (*PACKS.values(), BOARD)} == set(built_in_kinds())


def test_buffers_are_as_the_universe_describes_them(universe):
    world, layout = open_world(universe, 3), universe.observation
    observations, constants = world.observations, world.observations[:, ~layout.varies].copy()
    assert len(set(layout.names)) == sum(field.size for field in layout.fields) == layout.size
    for step in range(2 * LIFESPAN):
        outcome = world.step(actions_for(world, step))
        ended = outcome.terminated | outcome.truncated
        assert world.observations is observations
        assert (observations.shape, observations.dtype) == ((3, layout.size), np.float32)
        assert (world.action_masks.shape, world.action_masks.dtype) == ((3, len(universe.action_names)), bool)
        assert ((layout.low <= observations) & (observations <= layout.high)).all()
        assert (observations[:, ~layout.varies] == constants).all()
        assert outcome.reward_terms.shape == (3, len(universe.reward_terms))
        assert outcome.factors.shape == (3, len(universe.reward_factors))
        assert outcome.reward_terms.sum(1) == pytest.approx(outcome.rewards, abs=1e-5)
        assert not (outcome.terminated & outcome.truncated).any()
        assert universe.has_lessons or (outcome.endings[outcome.truncated] == 0).all()
        assert set(outcome.endings[outcome.terminated]) <= set(range(universe.players == 1, len(universe.endings)))
        world.reset(ended)


@with_a_time_limit
def test_no_episode_outlasts_the_lifespan(universe):
    world, ages, longest = open_world(universe, 16), np.zeros(16, int), 0
    for step in range(3 * LIFESPAN):
        outcome = world.step(actions_for(world, step))
        ages += 1
        assert (ages[outcome.truncated] == LIFESPAN).all()
        longest, ended = max(longest, ages.max()), outcome.terminated | outcome.truncated
        ages[ended] = 0
        world.reset(ended)
    assert longest == LIFESPAN


def test_a_life_depends_on_the_seed_and_the_index_alone(universe):
    few, many = live(open_world(universe, 2, seed=5), range(30)), open_world(universe, 5, seed=5, threads=2)
    assert np.array_equal(few, live(many, range(30))[:, :2])
    assert not np.array_equal(few, live(open_world(universe, 2, seed=6), range(30)))

    many.seed(5)
    many.reset()
    assert np.array_equal(few, live(many, range(30))[:, :2])


def test_a_reset_leaves_the_other_worlds_alone(universe):
    calm, disturbed = open_world(universe, 3), open_world(universe, 3)
    live(calm, range(3))
    live(disturbed, range(3))
    disturbed.reset(np.array([False, True, False]))
    assert disturbed.scene(1).step == 0
    assert np.array_equal(live(calm, range(20))[:, ::2], live(disturbed, range(20))[:, ::2])


@pytest.mark.parametrize("steps", [0, 5, 17])
def test_a_saved_state_has_the_same_future(universe, steps):
    world, other = open_world(universe, 3, seed=1), open_world(universe, 3, seed=2)
    live(world, range(steps))
    state, observations, scene = world.get_state(), world.observations.copy(), world.scene(2)
    future = live(world, range(30))
    assert all(len(array) == 3 and array.dtype.kind in "biuf" for array in state.values())

    for restored in (world, other):
        restored.set_state(state)
        assert np.array_equal(restored.observations, observations)
        assert restored.scene(2) == scene
        assert np.array_equal(live(restored, range(30)), future)


def test_one_row_of_a_state_is_the_state_of_one_world(universe):
    world, twin = open_world(universe, 4, seed=1), open_world(universe, 1)
    live(world, range(15))
    twin.set_state({name: array[:1] for name, array in world.get_state().items()})
    assert np.array_equal(live(twin, range(20)), live(world, range(20))[:, :1])


def test_the_state_of_another_batch_is_refused(universe):
    for stranger in (open_world(universe, 3), open_world(load("gym:Acrobot-v1"), 2)):
        with pytest.raises(WorldloomError, match="another universe or another number"):
            open_world(universe, 2).set_state(stranger.get_state())


def test_watching_changes_nothing(universe):
    unseen, watched = open_world(universe, 2), open_world(universe, 2)
    for step in range(LIFESPAN + 3):
        assert np.array_equal(live(unseen, [step]), live(watched, [step]))
        if step > 2:
            watched.scene(1)
            watched.describe()


def test_scenes_tell_the_episode(universe):
    world = open_world(universe)
    scenes = [world.scene()]
    while scenes[-1].ending is None:
        outcome = world.step(actions_for(world, len(scenes)))
        scenes.append(world.scene())
        assert scenes[-1].reward == pytest.approx(outcome.rewards[0])
    assert [scene.step for scene in scenes] == list(range(len(scenes)))
    assert [scene.action is None for scene in scenes] == [True] + [False] * (len(scenes) - 1)
    assert outcome.terminated[0] or outcome.truncated[0]
    assert scenes[-1].ending == universe.endings[outcome.endings[0]].label
    assert all(0 <= gauge.value <= 1 for scene in scenes for gauge in scene.gauges)


def test_renewed_buffers_leave_the_old_ones_to_the_caller(universe):
    world, twin = open_world(universe, 2), open_world(universe, 2)
    twin.step(actions_for(twin, 0))
    kept = (world.step(actions_for(world, 0)).rewards, world.observations, world.action_masks)
    copies = [array.copy() for array in kept]
    world.renew_buffers()
    assert np.array_equal(live(world, range(1, 20)), live(twin, range(1, 20)))
    assert all(map(np.array_equal, kept, copies))


@with_a_time_limit
def test_episodes_go_on_under_a_longer_lifespan(universe):
    longer = living(universe, 2 * LIFESPAN)
    world, twin = open_world(universe, 8), open_world(longer, 8)
    live(world, range(3))
    live(twin, range(3))
    assert world.change_rules(longer)
    assert world.universe is longer
    assert np.array_equal(live(world, range(40)), live(twin, range(40)))


def test_bad_calls_are_refused_and_change_nothing(universe):
    world, twin = open_world(universe, 2), open_world(universe, 2)
    good = actions_for(world, 0)
    for actions in [good[:1], good.astype(str), *([] if universe.action_bounds else [good + 99, good - 99, good / 1])]:
        with pytest.raises(WorldloomError, match=r"action|numbers"):
            world.step(actions)
    with pytest.raises(WorldloomError, match="negative"):
        world.seed(-1)
    with pytest.raises(WorldloomError, match="option"):
        world.reset(options={"weather": "fine"})
    assert np.array_equal(live(world, range(5)), live(twin, range(5)))


@pytest.mark.parametrize("count", [0, 10**12])
def test_an_impossible_number_of_worlds_is_refused(universe, count):
    with pytest.raises(WorldloomError, match="cannot make"):
        open_world(universe, count)
