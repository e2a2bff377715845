from itertools import islice

import numpy as np
import pytest
import torch

from worldloom.agents import Policy
from worldloom.agents.networks.network import Network
from worldloom.analysis.episodes import Moment, play_moments
from worldloom.analysis.habits import watch
from worldloom.analysis.maps import MAX_POINTS, IntrinsicRewardMap, Lattice, appraise, everywhere, visible_points
from worldloom.analysis.supposing import supposed, with_inputs
from worldloom.errors import WorldloomError
from worldloom.training import Budget, Trainer, load_policy
from worldloom.universe import load
from worldloom.worlds import open_world

CONTINUOUS = {"dimensions": 2, "bounds": [[0, 4], [0, 2]], "movement_delta": 0.5, "interaction_radius": 0.8}
SPACES = {
    "walls": {"type": "grid", "grid": {"width": 4, "height": 3, "walls": [[2, 0]]}},
    "floors": {"type": "grid", "grid": {"width": 3, "height": 3, "depth": 2, "topology": "cubic"}},
    "many axes": {"type": "gridnd", "gridnd": {"dimension_sizes": [3, 2, 2, 2]}},
    "continuous": {"type": "continuous", "continuous": CONTINUOUS},
}


def _begin(universe, favourites=(), **options):
    """The first moment of an untrained agent, which takes the first of its favourite actions that it may."""
    architecture = load("village", overrides=["brain.architecture={type: structured}"]).brain.architecture
    network = Network.untrained(universe, architecture, torch.Generator().manual_seed(0), critic=False).frozen_copy()
    for rank, name in enumerate(favourites):
        network.head.bias[universe.action_names.index(name)] = 100 - 10 * rank
    world = open_world(universe)
    world.reset(options=options)
    return Moment.of(world, policy := Policy(network)), policy


@pytest.mark.parametrize("space", SPACES)
def test_each_point_gets_what_an_episode_that_began_there_would(write_pack, space):
    home = [1] * {"floors": 3, "many axes": 4}.get(space, 2)
    bed = {"name": "Bed", "position": home, "effect_pipeline": {"on_start": [{"meter": "energy", "amount": 0.5}]}}
    universe = load(write_pack(substrate=SPACES[space], affordances={"affordances": [bed]}))
    moment, policy = _begin(universe, start=[0, *home[1:]])
    survey, world = everywhere(moment), open_world(universe)
    assert len(survey.points) == {"walls": 11, "floors": 18, "many axes": 6, "continuous": 24 * 24}[space]
    assert survey.lattice.bin_indices(survey.points).tolist() == np.flatnonzero(survey.free).tolist()
    assert survey.action_masks[:, universe.action_names.index("INTERACT")].any()
    values, choices = appraise(survey, policy)
    for index in range(0, len(survey.points), 1 + len(survey.points) // 40):
        world.reset(options={"start": survey.points[index]})
        there = Moment.of(world, policy)
        assert survey.observations[index].tolist() == there.observation.tolist()
        assert survey.action_masks[index].tolist() == there.action_mask.tolist()
        assert (values[index], choices[index]) == (pytest.approx(there.thought.value, abs=1e-5), there.thought.choice)


def test_a_huge_grid_is_sampled_and_a_partial_view_covers_its_window(write_pack):
    substrate = {"type": "grid", "grid": {"width": 900, "height": 20}}
    training = {"environment": {"partial_observability": True, "vision_range": 1}}
    moment, _ = _begin(load(write_pack(substrate=substrate, training=training)))
    assert Lattice.around(moment).shape == (MAX_POINTS // 20, 20)
    assert 0 < everywhere(moment).observations.size < 10_000_000

    moment, _ = _begin(load(write_pack("small", training=training)), start=[0, 0])
    lattice = Lattice.around(moment)
    assert lattice.points[visible_points(moment, lattice)].tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert lattice.count([[0, 0], [2, 1], [2, 1]]).tolist() == [1, 0, 0, 0, 0, 0, 0, 2, 0]


def test_a_supposition_changes_what_it_names_and_leaves_the_moment_alone(trained):
    policy = load_policy(trained("ppo").path)
    *_, moment = islice(play_moments(universe := trained("ppo").universe(), policy), 5)
    before = moment.state["slots"].copy()
    assert supposed(moment, policy).observation.tolist() == moment.observation.tolist()

    other = supposed(moment, policy, meters={"food": 0.25}, position=(0, 0), hour=18)
    seen = dict(zip(universe.observation.names, other.observation.tolist(), strict=True))
    assert (seen["meters[food]"], seen["time_sin"]) == pytest.approx((0.25, -1))
    assert (other.scene.position, other.scene.hour) == ((0, 0), 18)
    assert (moment.state["slots"] == before).all()
    assert with_inputs(moment, policy, {"meters[food]": 0.1}).thought.value != moment.thought.value


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"meters": {"enrgy": 0.5}}, 'did you mean "energy"'),
        ({"meters": {"energy": 2}}, "from 0 to 1"),
        ({"position": (2, 0)}, "is a wall"),
        ({"hour": 3}, "has no clock"),
    ],
)
def test_what_cannot_be_is_not_supposed(write_pack, change, complaint):
    moment, policy = _begin(load(write_pack(substrate=SPACES["walls"])))
    with pytest.raises(WorldloomError, match=complaint):
        supposed(moment, policy, **change)


def test_visits_and_deaths_of_an_agent_that_stands_still(write_pack):
    substrate = {"type": "grid", "grid": {"width": 3, "height": 3, "start": [[2, 0]]}}
    bars = {"bars": [{"name": "energy", "base_depletion": 0.25}]}
    bars["terminal_conditions"] = [{"meter": "energy", "operator": "<=", "value": 0}]
    *_, habits = watch(*_begin(load(write_pack(substrate=substrate, bars=bars)), ["WAIT"]), episodes=3)
    assert habits.is_complete
    assert (habits.visits.tolist(), habits.deaths.tolist(), habits.uses) == ([[2, 0]] * 12, [[2, 0]] * 3, {})


def test_habits_count_a_stay_as_one_use(write_pack):
    """Well rests for three steps after each use, which the agent spends at Bench: W B B B W B B B W."""
    drink = {"on_start": [{"meter": "energy", "amount": 0.1}]}
    well = {"name": "Well", "effect_pipeline": drink, "capabilities": [{"type": "cooldown", "cooldown_ticks": 3}]}
    pack = write_pack(
        substrate={"type": "aspatial"},
        affordances={"affordances": [well, {"name": "Bench", "effect_pipeline": drink}]},
        training={"environment": {"interaction": "per_affordance"}, "curriculum": {"max_steps_per_episode": 9}},
    )
    *_, habits = watch(*_begin(load(pack), ["USE_Well", "USE_Bench"]), episodes=2)
    assert (habits.uses, habits.follows, len(habits.deaths)) == ({0: 6, 1: 4}, {(0, 1): 4, (1, 0): 4}, 0)


@pytest.mark.parametrize("strategy", ["rnd", "icm", "count_based"])
def test_novelty_is_the_run_s_own_and_looking_does_not_wear_it_off(write_pack, tmp_path, strategy):
    reward = {"drive_as_code": {"intrinsic": {"strategy": strategy}}}
    universe = load(write_pack(drive_as_code=reward), overrides=["training.population.num_agents=8"])
    with Trainer.start(universe, tmp_path / "run") as trainer:
        while not trainer.has_spent(Budget(steps=256)):
            next(trainer)
    policy = load_policy(trainer.run.path)
    assert policy.reward_scale == trainer.policy().reward_scale != 1
    survey = everywhere(list(islice(play_moments(universe, policy), 2))[1])
    early, late = (IntrinsicRewardMap.from_run(trainer.run, steps) for steps in (0, 256))
    first = late.evaluate(survey, policy)
    assert first.tolist() == late.evaluate(survey, policy).tolist() != early.evaluate(survey, policy).tolist()


def test_a_run_may_lack_a_novelty_measure(trained):
    assert IntrinsicRewardMap.from_run(trained("ppo"), 0) is None
