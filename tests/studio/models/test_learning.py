import random

import pytest

from worldloom.errors import WorldloomError
from worldloom.universe import at_stage, editing, load, read_pack
from worldloom.universe.source import bundled_names
from worldloom_studio.models.document import Document
from worldloom_studio.models.learning import actions, layers, observation, overrides, stages
from worldloom_studio.models.learning.plan import plan_for

TOWNLET_PACKS = ["L0_5_dual_resource", "L1_continuous_2D", "L3_temporal_mechanics", "aspatial_test"]


@pytest.fixture(params=[*bundled_names(), *TOWNLET_PACKS])
def document(request):
    is_bundled = request.param in bundled_names()
    return Document(
        read_pack(request.param if is_bundled else request.getfixturevalue("townlet") / "configs" / request.param)
    )


def planned(document):
    return plan_for(load(document.source), document.draft.pack)


def listed(document):
    return {a.name: a for a in actions.listed_actions(document.draft.pack, actions.symbols_of(document))}


def test_any_curriculum_trains_alike_as_stages_of_its_own(document):
    before = load(document.source).stages

    stages.choose_kind(document, "staged")

    after = load(document.source)
    assert after.training.curriculum.kind == "staged"
    assert [(s.difficulty, s.overrides) for s in after.stages] == [(s.difficulty, s.overrides) for s in before]
    assert [s.advance for s in after.stages[:-1]] == [s.advance for s in before[:-1]]
    assert [s.retreat for s in after.stages[1:]] == [s.retreat for s in before[1:]]


def test_overriding_offered_addresses_with_the_packs_own_values_compiles(document):
    stages.choose_kind(document, "staged")
    offered = overrides.offered(document, None)

    for address in random.Random(0).sample(sorted(offered), 8):
        overrides.set_override(document, 0, address, offered[address])

    assert len(load(document.source).stages[0].overrides) >= 8


def test_an_override_reaches_its_stage_and_a_bad_one_is_refused():
    document = Document(read_pack("village"))
    stages.choose_kind(document, "staged")

    overrides.set_override(document, 0, "bars.bars.energy.initial", overrides.from_text("0.25"))
    with pytest.raises(WorldloomError, match="Not changed"):
        overrides.set_override(document, 0, "bars.bars.energy.initial", "plenty")

    assert at_stage(load(document.source), 1).pack.bars.bars[0].initial == 0.25
    assert overrides.own_value(document, "bars.bars.energy.initial") == overrides.own_value(
        document, "bars.bars.0.initial"
    )


def test_adding_a_layer_keeps_the_rest_of_the_network_that_was_in_force(document):
    before = planned(document)
    row = layers.rows_of(before)[0]

    layers.add_layer(document, before.settings.network, row)
    grown = planned(document)
    layers.remove_layer(document, grown.settings.network, row, len(row.widths(before.settings.network)))

    assert grown.anatomy.parameters > before.anatomy.parameters
    assert planned(document).anatomy == before.anatomy


def test_choosing_a_field_writes_out_the_observation_and_keeps_the_other_inputs(document):
    before = load(document.source).observation

    observation.observe(document, "step")

    assert load(document.source).observation.names == (*before.names, "step")


def test_the_enabled_actions_follow_a_new_action_and_a_change_of_interaction(document):
    actions.enable(document, "WAIT", False)
    actions.add_action(document)
    actions.choose_interaction(document, "per_affordance")

    assert load(document.source).action_names == tuple(listed(document))
    assert not listed(document)["WAIT"].enabled
    assert listed(document)["ACTION_1"].enabled
    assert all(action.enabled for name, action in listed(document).items() if name.startswith("USE_"))


def test_one_label_changes_and_those_of_a_preset_stay(write_pack):
    document = Document(read_pack(write_pack(action_labels={"action_labels": {"preset": "cardinal"}})))

    actions.relabel(document, listed(document)["UP"].slot, "<b>no</b> 🧭")

    assert load(document.source).action_labels == ("<b>no</b> 🧭", "SOUTH", "WEST", "EAST", "INTERACT", "WAIT")


def test_the_last_action_and_the_last_field_stay(write_pack):
    training, variables = {"training": {"enabled_actions": ["WAIT"]}}, {"exposed_observations": ["energy"]}
    document = Document(read_pack(write_pack(training=training, variables_reference=variables)))

    with pytest.raises(WorldloomError, match="at least one action"):
        actions.enable(document, "WAIT", False)
    with pytest.raises(WorldloomError, match="must see something"):
        observation.hide(document, 0)

    assert editing.written(document.source, observation.EXPOSED) == ["energy"]
