import pytest

from worldloom import WorldloomError
from worldloom.universe import bundled_names, check, load, read_pack
from worldloom_studio.models.town import entries
from worldloom_studio.models.town.idle_agent import simulate_idle_episode
from worldloom_studio.models.town.outline import SECTIONS, affordance_rows, first_problems, meter_rows
from worldloom_studio.models.workspace.document import Document
from worldloom_studio.models.workspace.templates import empty_universe


def add_one_of_each(reference):
    document = Document(read_pack(reference))
    meter, affordance = entries.add_meter(document), entries.add_affordance(document)
    first, *_, last = document.draft.pack.bars.bars
    cascade = entries.add_cascade(document, last.name, first.name)
    for path in (meter, affordance, cascade):
        entries.duplicate(document, path)
    entries.add_modulation(document, first.name, last.name)
    entries.add_death(document)
    assert len(document.history.done) == 8
    return load(document.source)


@pytest.mark.parametrize("pack", bundled_names())
def test_what_is_added_to_a_bundled_pack_compiles_and_is_deployed(pack):
    if (before := load(pack)).kind == "town":
        after = add_one_of_each(pack)
        assert (len(after.meters), len(after.deployed)) == (len(before.meters) + 2, len(before.deployed) + 2)


def test_every_section_of_an_empty_universe_can_be_added_to_copied_renamed_moved_and_deleted_from():
    document = Document(empty_universe())
    entries.add_meter(document)
    for section in SECTIONS:
        before = section.rows(document.draft.pack)
        section.add(document)
        entries.rename(document, entries.duplicate(document, document.selection), name := f"my {section.title}")
        entries.move(document, document.selection, -1)
        assert section.rows(load(document.source).pack)[0].title == name

        entries.delete(document, document.selection, name)
        assert len(section.rows(load(document.source).pack)) == len(before) + 1


def test_what_is_added_to_a_townlet_pack_is_deployed_and_fires(townlet):
    pack = townlet / "configs" / "L0_5_dual_resource"
    before, after = load(pack), add_one_of_each(pack)

    assert len(after.deployed) == len(before.deployed) + 2
    assert len(after.rules.couplings) == len(before.rules.couplings) + 3


def test_the_copy_of_a_pivotal_meter_compiles(write_pack):
    bars = {"bars": [{"name": "energy", "tier": "pivotal", "base_depletion": 0.01}]}
    document = Document(read_pack(write_pack(bars=bars)))

    entries.duplicate(document, (*entries.METERS, 0))

    assert load(document.source).contents()["meters"] == ["energy", "energy2"]


def test_the_declared_size_of_a_standard_variable_follows_the_affordances(write_pack):
    variables = {
        "variables": [{"id": "affordance_at_position", "type": "vecNf", "dims": 2}],
        "exposed_observations": [{"source_variable": "affordance_at_position", "shape": [2]}],
    }
    document = Document(read_pack(write_pack(variables_reference=variables)))

    added = entries.add_affordance(document)
    assert load(document.source).observation.size == 3
    entries.delete(document, added, "it")
    assert load(document.source).observation.size == 2


def test_a_cascade_gets_a_pass_if_the_order_lists_none(write_pack):
    document = Document(read_pack(write_pack(cascades={"execution_order": ["modulations"]})))
    with pytest.raises(WorldloomError, match="Add a meter first"):
        entries.add_cascade(document)
    entries.add_meter(document)

    entries.add_cascade(document)

    assert len(load(document.source).rules.couplings) == 1


def test_a_new_affordance_restores_the_meter_that_nothing_serves(write_pack):
    document = Document(read_pack(write_pack()))
    entries.add_meter(document)

    entries.add_affordance(document)

    added = document.draft.pack.affordances.affordances[-1]
    assert (added.name, added.effect_pipeline.on_start[0].meter) == ("Kitchen", "food")


def test_a_problem_marks_the_entry_that_holds_it():
    document = Document(read_pack("village"))
    document.put(("affordances", "affordances", 1, "costs_per_tick", 0, "meter"), "mony")
    paths = [row.path for rows in (affordance_rows, meter_rows) for row in rows(document.draft.pack)]

    assert list(first_problems(document, paths, check(document.source).diagnostics)) == [paths[1]]


def test_an_idle_agent_dies_when_its_meter_runs_out(write_pack):
    *_, life = simulate_idle_episode(read_pack(write_pack()))

    assert (life.steps, life.death_cause) == (16, "energy ran out")  # 1 / 0.0625
    assert life.chart({"energy": "#f2c744"}).lines[0].curves[0].values[[0, 8, 16]].tolist() == [1, 0.5, 0]


def test_of_many_meters_the_plot_names_the_selected_one_and_the_lowest(write_pack):
    bars = [{"name": "energy"}, *({"name": f"need{n}", "base_depletion": n / 10_000} for n in range(12))]
    *_, life = simulate_idle_episode(read_pack(write_pack(bars={"bars": bars})))

    chart = life.chart(dict.fromkeys(life.meters, "#f2c744"), "need2")

    assert chart.has_legend
    assert [line.label for line in chart.lines] == ["need2", "need11", "need10"]


@pytest.mark.parametrize(("lifespan", "verdict"), [(30, "lives all 30 steps"), (10**9, "still alive after 5,000")])
def test_an_idle_agent_that_cannot_die_is_followed_only_so_far(write_pack, lifespan, verdict):
    pack = write_pack(bars={"bars": [{"name": "energy"}]}, training={"curriculum": {"max_steps_per_episode": lifespan}})
    *_, life = simulate_idle_episode(read_pack(pack))

    assert life.death_cause is None
    assert verdict in life.summary


def test_a_new_meter_has_the_colour_that_suits_it_unless_another_has_it():
    document = Document(empty_universe())
    for name in ("luck", "water", "food"):
        entries.add_meter(document, name)
    document.put((*entries.METERS, 0, "color"), "#F06E9C")
    entries.duplicate(document, entries.add_meter(document, "health"))

    colors = {meter.name: meter.color.lower() for meter in load(document.source).meters}
    assert (colors["water"], colors["food"]) == ("#5cc8e8", "#f28c48")
    assert len(set(colors.values())) == 6


def test_deleting_from_the_form_of_a_file_stays_in_that_form():
    document = Document(read_pack("village"))
    document.select(("cascades",))
    entries.delete(document, (*entries.CASCADES, 0), "a cascade")

    assert document.selection == ("cascades",)
