import pytest

from worldloom.universe import load
from worldloom.universe.diff import diff_packs

BED = {"name": "Bed", "position": [1, 1], "costs": [{"meter": "energy", "amount": 0.05}]}
BED["effect_pipeline"] = {"on_start": [{"meter": "energy", "amount": 0.5}]}
SOFA = BED | {"name": "Sofa", "position": [2, 2]}


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ("affordances.affordances.Bed.costs.energy.amount=0.02", "Bed costs energy amount 0.05 → 0.02"),
        ("bars.bars.energy.initial=0.5", "energy initial 1 → 0.5"),
        ("affordances.affordances.Bed.position=[0, 2]", "Bed position [1, 1] → [0, 2]"),
        ("training.curriculum.max_steps_per_episode=90", "curriculum max_steps_per_episode 500 → 90"),
        ("training.training.batch_size=64", "batch_size unset → 64"),
    ],
)
def test_a_changed_value_is_told_in_a_few_words_and_addressed_as_set_takes_it(write_pack, change, told):
    pack = write_pack(affordances={"affordances": [BED]})
    [difference] = diff_packs(load(pack), load(pack, [change]))
    assert (str(difference), difference.path) == (told, change.partition("=")[0])


def test_a_section_that_was_absent_shows_only_what_it_states(write_pack):
    pack = write_pack()
    tuned = load(pack, ["brain.optimizer={type: adam, learning_rate: 0.01}"])
    assert [(found.before, found.after) for found in diff_packs(load(pack), tuned)][-1] == (None, 0.01)
    assert len(diff_packs(load(pack), tuned)) <= 2


def test_items_are_matched_by_name(write_pack):
    one, two, swapped = (
        load(write_pack(str(number), affordances={"affordances": items}))
        for number, items in enumerate([[BED], [SOFA, BED], [BED, SOFA]])
    )
    assert list(map(str, diff_packs(one, two))) == ["Sofa added"]
    assert list(map(str, diff_packs(two, one))) == ["Sofa removed"]
    assert list(map(str, diff_packs(two, swapped))) == ["order [Sofa, Bed] → [Bed, Sofa]"]


def test_looks_prose_and_stated_defaults_are_no_difference(write_pack):
    pack = write_pack()
    changes = [
        "bars.bars.energy.color=#ff0000",
        "bars.description=new",
        "training.curriculum.max_steps_per_episode=500",
    ]
    assert diff_packs(load(pack), load(pack, changes)) == []


def test_packs_differ_exactly_when_their_hashes_do(townlet):
    packs = [load(folder) for folder in sorted((townlet / "configs").glob("L[01]*"))]
    for old in packs:
        assert [bool(diff_packs(old, new)) for new in packs] == [old.hash != new.hash for new in packs]
