"""The hash follows a pack's meaning, and not its spelling."""

import pytest

from worldloom.universe import load

FILES = {
    "bars": "bars: [{name: energy}, {name: food, initial: 0.5}]\nterminal_conditions: [{meter: energy}]",
    "affordances": "affordances: [{name: Bed, id: b, position: [1, 1]}, {name: Shop}]",
    "cascades": "cascades: [{source: food, target: energy, threshold: 0.5, strength: 0.1}]",
    "global_actions": "custom_actions: [{name: NAP, writes: [{variable_id: food, expression: food * 0.5}]}]",
    "training": "environment: {enabled_affordances: [Bed, Shop]}\nrecording: {enabled: false, max_queue_size: 1000}",
}


@pytest.fixture
def changes_hash(write_pack):
    pack = write_pack(**FILES)
    return lambda override: load(pack, [override]).hash != load(pack).hash


@pytest.mark.parametrize(
    "override",
    [
        "bars.description=Prose",
        "bars.version=2.0",
        "bars.bars.energy.color=#123456",
        "bars.bars.energy.initial=1",
        "bars.bars.energy.base_depletion=-0.0",
        "bars.bars.food.initial=.50",
        "bars.bars=[{initial: 0.5, name: food, index: 1}, {name: energy, index: 0}]",
        "bars.terminal_conditions.0.label=starved",
        "affordances.affordances.Bed.icon=bed",
        "affordances.affordances.Bed.id=other",
        "affordances.affordances.Bed.position={q: 1, r: 1.0}",
        "affordances.affordances.Bed.effect_pipeline={on_start: []}",
        "substrate.grid.topology=square",
        "cascades.cascades.0.name=hunger",
        "global_actions.custom_actions.NAP.writes.0.expression=food*0.5",
        "training.environment.enabled_affordances=[Shop, b]",
        "training.curriculum.max_steps_per_episode=5e2",
        "training.recording={max_queue_size: 1e3, enabled: no}",
        "action_labels.preset=cardinal",
        "cues.simple_cues=[]",
    ],
)
def test_spelling_prose_looks_and_stated_defaults_do_not_count(changes_hash, override):
    assert not changes_hash(override)


@pytest.mark.parametrize(
    "override",
    [
        "bars.bars.food.initial=0.5000001",
        "bars.bars.food.index=0",
        "bars.terminal_conditions.0.operator=<",
        "affordances.affordances.Bed.position=[1, 2]",
        "affordances.affordances=[{name: Shop}, {name: Bed, position: [1, 1]}]",
        "affordances.affordances.Bed.capabilities=[{type: cooldown, cooldown_ticks: 1}]",
        "substrate.grid.boundary=wrap",
        "cascades.cascades=[]",
        "global_actions.custom_actions.NAP.writes.0.expression=food + 0.5",
        "training.environment.enabled_affordances=[Bed]",
        "training.training.enabled_actions=[]",
        "training.recording.max_queue_size=5",
        "drive_as_code.drive_as_code.retirement_bonus=0",
        "brain.q_learning={}",
        "brain.optimizer.learning_rate=1e-4",
    ],
)
def test_whatever_changes_play_or_training_counts(changes_hash, override):
    assert changes_hash(override)


def test_a_map_of_one_floor_differs_as_a_square_and_as_a_cube(write_pack):
    pack = write_pack(affordances="affordances: []", substrate="type: grid\ngrid: {map: ...}")
    assert load(pack).hash != load(pack, ["substrate.grid.topology=cubic"]).hash


def test_a_hash_is_the_same_in_every_release(write_pack):
    assert load(write_pack(**FILES)).hash == "56728fe5bf8d86481945e748d2cd67e9c6e5e644ddf621f05a8ca2f50c31e97a"
