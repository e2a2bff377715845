import random

import pytest

from worldloom.errors import WorldloomError
from worldloom.universe import at_stage, editing, load, read_pack
from worldloom_studio.models.design.curriculum import overrides, stages
from worldloom_studio.models.forms.value_text import from_yaml_text
from worldloom_studio.models.gym import environment
from worldloom_studio.models.town import actions, observation
from worldloom_studio.models.workspace.document import Document

TOWNLET_PACKS = ["L1_continuous_2D", "L3_temporal_mechanics", "aspatial_test"]


@pytest.fixture(params=["village", "economy", "first_steps", "tesseract", *TOWNLET_PACKS])
def document(request):
    is_bundled = request.param not in TOWNLET_PACKS
    return Document(
        read_pack(request.param if is_bundled else request.getfixturevalue("townlet") / "configs" / request.param)
    )


def listed(document):
    return {a.name: a for a in actions.action_rows(document.draft.pack, actions.symbols_of(document))}


def test_any_curriculum_trains_alike_as_stages_of_its_own(document):
    before = load(document.source).stages

    stages.set_curriculum_kind(document, "staged")

    after = load(document.source)
    assert after.training.curriculum.kind == "staged"
    assert [(s.difficulty, s.overrides) for s in after.stages] == [(s.difficulty, s.overrides) for s in before]
    assert [s.advance for s in after.stages[:-1]] == [s.advance for s in before[:-1]]
    assert [s.retreat for s in after.stages[1:]] == [s.retreat for s in before[1:]]


def test_overriding_offered_addresses_with_the_packs_own_values_compiles(document):
    stages.set_curriculum_kind(document, "staged")
    offered = overrides.overridable_values(document, None)

    for address in random.Random(0).sample(sorted(offered), 8):
        overrides.set_override(document, 0, address, offered[address])

    assert len(load(document.source).stages[0].overrides) >= 8


def test_an_override_reaches_its_stage_and_a_bad_one_is_refused():
    document = Document(read_pack("village"))
    stages.set_curriculum_kind(document, "staged")

    overrides.set_override(document, 0, "bars.bars.energy.initial", from_yaml_text("0.25"))
    with pytest.raises(WorldloomError, match="Not changed"):
        overrides.set_override(document, 0, "bars.bars.energy.initial", "plenty")

    assert at_stage(load(document.source), 1).pack.bars.bars[0].initial == 0.25
    assert overrides.base_value_text(document, "bars.bars.energy.initial") == overrides.base_value_text(
        document, "bars.bars.0.initial"
    )


@pytest.mark.parametrize(
    ("pack", "learner", "wanted", "unwanted"),
    [
        ("village", "ppo", "brain.ppo.gamma", ("q_learning", "replay", "epsilon", "sgd_", "training.exploration")),
        ("village", "dqn", "brain.q_learning.gamma", ("brain.ppo", "priority_", "sequence_length")),
        ("gym:Pendulum-v1", "ppo", "gym.arguments.g", ("training.environment", "extrinsic", "max_steps_per_episode")),
    ],
)
def test_a_stage_is_offered_only_what_training_reads(pack, learner, wanted, unwanted):
    document = Document(read_pack(pack))
    document.put(("brain", "algorithm"), learner)

    offered = overrides.overridable_values(document, load(document.source))

    assert wanted in offered
    assert [address for address in offered if any(word in address for word in unwanted)] == []


@pytest.mark.parametrize("name", ["Pendulum-v1", "FrozenLake-v1", "CartPole-v1", "Blackjack-v1"])
def test_an_environment_runs_with_all_the_arguments_that_are_offered_for_it(name):
    document = Document(read_pack(f"gym:{name}"))
    usual = environment.default_arguments(before := load(document.source))

    document.put(environment.ARGUMENTS, usual)

    assert usual
    assert load(document.source).observation.names == before.observation.names


def test_another_environment_drops_the_arguments_of_the_last_from_the_stages_too():
    document = Document(read_pack("gym:Pendulum-v1"))
    document.put((*environment.ARGUMENTS, "g"), 9.8)
    stages.add_stage(document)
    overrides.set_override(document, 0, "gym.arguments.g", 2)
    overrides.set_override(document, 0, "gym.lifespan", 50)

    environment.set_environment(document, "CartPole-v1")

    assert list(load(document.source).stages[0].overrides) == ["gym.lifespan"]


def test_choosing_a_field_writes_out_the_observation_and_keeps_the_other_inputs(document):
    before = load(document.source).observation

    observation.add_field(document, "step")

    assert load(document.source).observation.names == (*before.names, "step")


def test_the_enabled_actions_follow_a_new_action_and_a_change_of_interaction(document):
    actions.set_enabled(document, "WAIT", False)
    actions.add_action(document)
    actions.set_interaction(document, "per_affordance")

    assert load(document.source).action_names == tuple(listed(document))
    assert not listed(document)["WAIT"].enabled
    assert listed(document)["ACTION_1"].enabled
    assert all(action.enabled for name, action in listed(document).items() if name.startswith("USE_"))


def test_ticking_an_action_again_keeps_the_author_s_list_and_drops_only_the_editor_s(write_pack):
    mine = "training:\n  enabled_actions:  # mine\n" + "".join(
        f"    - {name}\n" for name in ("UP", "DOWN", "LEFT", "RIGHT", "INTERACT", "WAIT")
    )
    for text in (mine, "training:\n  max_episodes: 5\n"):
        document = Document(read_pack(write_pack()).with_file("training.yaml", text.encode()))

        actions.set_enabled(document, "WAIT", False)
        actions.set_enabled(document, "WAIT", True)

        assert document.content("training.yaml") == text


def test_the_first_stages_are_written_as_blocks_below_their_type(write_pack):
    document = Document(read_pack(write_pack()))

    stages.add_stage(document)

    assert document.content("training.yaml").startswith("curriculum:\n  type: staged\n  stages:\n    - name: Stage 1\n")


def test_one_label_changes_and_those_of_a_preset_stay(write_pack):
    document = Document(read_pack(write_pack(action_labels={"action_labels": {"preset": "cardinal"}})))

    actions.set_label(document, listed(document)["UP"].slot, "<b>no</b> 🧭")

    assert load(document.source).action_labels == ("<b>no</b> 🧭", "SOUTH", "WEST", "EAST", "INTERACT", "WAIT")


def test_the_last_action_and_the_last_field_stay(write_pack):
    training, variables = {"training": {"enabled_actions": ["WAIT"]}}, {"exposed_observations": ["energy"]}
    document = Document(read_pack(write_pack(training=training, variables_reference=variables)))

    with pytest.raises(WorldloomError, match="at least one action"):
        actions.set_enabled(document, "WAIT", False)
    with pytest.raises(WorldloomError, match="must see something"):
        observation.remove_field(document, 0)

    assert editing.raw_value(document.source, observation.EXPOSED) == ["energy"]
