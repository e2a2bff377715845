"""Forms, without a window: which rows a section has, and what using them writes."""

import difflib
from typing import Annotated, Literal

import pytest
from pydantic import Field

from worldloom.kinds.gym.kind import GYM
from worldloom.kinds.gym.schema import GymFile
from worldloom.universe import check, editing, read_pack
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.markers import Advanced
from worldloom_studio.models.forms.context import FormContext
from worldloom_studio.models.forms.form_model import FormModel, adds_by_menu
from worldloom_studio.models.forms.numbers import NumberRange
from worldloom_studio.models.forms.pages import page_for
from worldloom_studio.models.forms.rows import ControlKind
from worldloom_studio.models.workspace.document import Document
from worldloom_studio.models.workspace.templates import empty_universe

BED = ("affordances", "affordances", 0)
ENERGY = ("bars", "bars", 0)
STAGES = ("training", "curriculum", "stages")
LOW_FOOD = {"bar": "food", "ranges": [{"min": 0, "max": 1, "multiplier": 2}]}


def opened(reference="village", **texts):
    source = read_pack(reference) if reference else empty_universe()
    for stem, text in texts.items():
        source = source.with_file(f"{stem}.yaml", text.encode())
    return Document(source)


def form_at(document, *path):
    form = FormModel(document, path)
    form.shows_more = True
    return form


def row(form, name):
    return next(part for each in form.rows() for part in each.parts if part.name == name)


def enter(form, name, value, gesture=None):
    form.set_value(row(form, name), value, gesture)


def headings(document, path):
    return [each.label for each in FormModel(document, path).rows() if each.control is ControlKind.HEADING]


def changed_lines(document):
    """Since it was opened."""
    saved, found = document.store.saved, []
    for file in document.files:
        before, after = (source.files.get(file, b"").decode().splitlines() for source in (saved, document.source))
        found += [line[0] + line[1:].strip() for line in difflib.ndiff(before, after) if line[0] in "+-"]
    return found


def every_sheet(document, path=()):
    yield (form := form_at(document, *path))
    for link in form.rows():
        if link.control is ControlKind.LINK:
            yield from every_sheet(document, link.path)


class Weather(Section):
    rain: Annotated[float, Field(ge=0, le=40)] = 2.5
    """Millimetres in a step."""
    wind: Literal["calm", "gale"] = "calm"
    seed: Annotated[int | None, Advanced] = None


class StormyFile(GymFile):
    weather: Weather = Weather()


def test_a_section_added_to_the_schema_has_a_form_with_its_range_and_help(monkeypatch):
    monkeypatch.setitem(GYM.schemas, "gym", StormyFile)
    document = opened("gym:CartPole-v1")
    assert row(form_at(document, "gym"), "Weather").control is ControlKind.LINK

    form = FormModel(document, ("gym", "weather"))
    rain, wind, more = form.rows()
    assert (rain.control, rain.field_type.slider_range, rain.value, rain.is_set) == (
        ControlKind.SLIDER,
        NumberRange(0, 40),
        2.5,
        False,
    )
    assert rain.help == "Millimetres in a step. It must be at least 0 and at most 40."
    assert (list(form.choices(wind)), more.control) == (["calm", "gale"], ControlKind.MORE)
    form.set_value(rain, "1e-4")
    assert document.draft.pack.gym.weather.rain == 0.0001


@pytest.mark.parametrize("reference", ["village", "economy", "tower", "foraging", "signpost", "gym:CartPole-v1"])
def test_every_page_is_reached_by_links_and_entering_what_it_shows_changes_nothing(reference):
    document = opened(reference)
    for form in every_sheet(document):
        assert page_for(FormContext.of(document), form.path).path == form.path
        for part in (part for each in form.rows() for part in each.parts):
            if (
                part.can_reset
                and part.control in (ControlKind.TEXT, ControlKind.CHOICE)
                and not part.field_type.is_number
            ):
                form.set_value(part, part.value)
        assert not any(each.problem for each in form.rows())
    assert changed_lines(document) == []


def test_every_plus_adds_something_that_the_schema_accepts():
    refused, tried = set(), set()
    document = opened(None)
    for home in (BED[:-1], ENERGY[:-1]):
        form = form_at(document, home[0])
        form.add(next(each for each in form.rows() if each.path == home))
    waiting = [()]
    while waiting:
        form = form_at(document, *waiting.pop())
        while heading := next((r for r in form.rows() if r.can_add and r.path not in tried), None):
            tried.add(heading.path)
            options = list(form.choices(heading)) if adds_by_menu(heading) else [None]
            for option in (
                options
                if heading.field_type.is_collection and heading.field_type.type_args[0].variants
                else options[:1]
            ):
                if form.add(heading, option) is None:
                    refused.add(option or heading.path[-1])
                    form.clear_rejections()
        links = [each for each in form.rows() if each.control is ControlKind.LINK]
        waiting += [link.path for link in links]
    assert len(tried) > 60
    assert refused == {"timing_bonus"}  # it needs the clock


def test_a_drag_changes_one_line_and_is_one_step_to_undo():
    form, drag = form_at(document := opened(), *BED), object()
    for amount in (0.2, 0.3, 0.45):
        enter(form, "Each step: energy", amount, drag)
    assert changed_lines(document) == ["-- {meter: energy, amount: 0.12}", "+- {meter: energy, amount: 0.45}"]
    assert document.selection == (*BED, "effect_pipeline", "per_tick", 0, "amount")
    assert len(document.history.done) == 1


def test_changing_one_of_several_numbers_leaves_the_spelling_of_the_others():
    document = opened(None, affordances="affordances:\n  - {name: Bed, position: [1.0, 2.0]}\n")
    form = form_at(document, *BED)
    enter(form, "Position", row(form, "Position").value.replace("2.0", "5"))
    assert "position: [1.0, 5]" in document.content("affordances.yaml")


def test_a_refused_value_stays_in_its_row_with_the_reason():
    form = form_at(document := opened(), *ENERGY)
    enter(form, "Initial", "1,5")
    assert (row(form, "Initial").value, changed_lines(document)) == ("1,5", [])
    assert "decimal comma" in row(form, "Initial").problem.text
    assert form.clear_rejections()
    assert (row(form, "Initial").value, row(form, "Initial").problem) == (0.7, None)


def test_two_values_that_only_fit_together_can_be_changed_in_turn():
    document = opened(None, variables_reference="variables:\n  - {id: stock}\n")
    form = form_at(document, "variables_reference", "variables", 0)
    enter(form, "Type", "vecNf")
    assert "needs dims" in row(form, "Type").problem.text
    enter(form, "Dims", "3")
    assert "{id: stock, type: vecNf, dims: 3}" in document.content("variables_reference.yaml")


def test_resetting_a_value_shows_its_default_and_leaves_no_empty_section():
    form = form_at(document := opened(None, brain="algorithm: ppo\n"), "brain", "optimizer")
    enter(form, "Weight decay", "0.1")
    form.remove(row(form, "Weight decay"))
    assert (row(form, "Weight decay").value, row(form, "Weight decay").is_set) == ("0", False)
    assert document.content("brain.yaml") == "algorithm: ppo\n"


def test_a_part_of_a_default_or_of_a_shorthand_can_be_changed():
    document = opened(
        None,
        substrate="type: grid\ngrid: {width: 8, height: 8, start: [1, 2]}\n",
        variables_reference="variables: [{id: stock}]\nexposed_observations: [meters]\n",
    )
    grid, stock = form_at(document, "substrate", "grid"), form_at(document, "variables_reference", "variables", 0)
    grid.add(row(grid, "Start"))
    stock.move(row(stock, "Writable by 1"), 1)
    enter(form_at(document, "variables_reference", "exposed_observations", 0), "Exposed to 1", "engine")

    variables = document.draft.pack.variables_reference
    assert document.draft.pack.substrate.grid.start == [(1, 2), (0, 0)]
    assert variables.variables[0].writable_by == ["actions", "engine"]
    assert variables.exposed_observations[0].source_variable == "meters"
    assert variables.exposed_observations[0].exposed_to == ["engine"]


def test_a_mapping_takes_typed_entries_and_new_keys():
    form = form_at(document := opened("gym:CartPole-v1"), "gym")
    enter(form, "Add to Arguments", "gravity: 9.8")
    enter(form, "Arguments: key gravity", "g")
    assert document.draft.pack.gym.arguments == {"g": 9.8}
    form.remove(row(form, "Arguments: g"))
    assert changed_lines(document) == []


def test_another_type_of_term_keeps_what_the_two_have_in_common():
    term = "{type: efficiency_bonus, weight: 0.25, bar: food, threshold: 0.7}"
    document = opened(drive_as_code=f"drive_as_code:\n  shaping:\n    - {term}\n")
    enter(form_at(document, "drive_as_code", "drive_as_code", "shaping", 0), "Type", "crisis_avoidance")
    assert "{type: crisis_avoidance, weight: 0.25, bar: food, crisis_threshold: 0.5}" in changed_lines(document)[-1]


@pytest.mark.parametrize("kind", ["gridnd", "continuous", "continuousnd", "aspatial"])
def test_another_type_of_space_still_compiles(kind):
    enter(form_at(document := opened("first_steps"), "substrate"), "Type", kind)
    assert document.draft.pack.substrate.type == kind
    assert check(document.source).universe


def test_renaming_a_meter_renames_its_uses_and_a_taken_name_is_refused():
    form = form_at(document := opened(), *ENERGY)
    enter(form, "Name", "food")
    assert "already the name" in row(form, "Name").problem.text
    enter(form, "Name", "vigour")
    assert row(form_at(document, *BED), "Each step: vigour").value == 0.12
    assert check(document.source).universe


def test_an_affordance_shows_the_costs_and_effects_that_apply():
    document, tavern = opened(), (*BED[:-1], 1)
    assert headings(document, tavern) == ["Costs each step", "Each step", "On completion", "Capabilities"]

    document.put(("training", "environment", "enable_temporal_mechanics"), value=False)
    form = FormModel(document, tavern)
    assert headings(document, tavern)[0] == "Costs"
    assert "costs each step" in form.rows()[-1].placeholder
    start_clock, charge = (each for each in form.rows() if each.control is ControlKind.NOTE)
    form.set_value(charge, None)
    assert row(form, "Costs: money").value == 0.1
    form.set_value(start_clock, None)
    assert document.draft.pack.clock


def test_an_affordance_that_the_map_places_is_moved_on_the_map():
    form = form_at(document := opened(), *BED)
    assert row(form, "Position").value == "1, 1"
    enter(form, "Position", "40, 0")
    assert "no cell" in row(form, "Position").problem.text
    enter(form, "Position", "0, 0")
    assert (row(form, "Position").value, document.unsaved_files) == ("0, 0", ["substrate.yaml"])


def test_a_problem_shows_beside_its_field_or_on_the_more_that_hides_it():
    document = opened()
    document.put((*BED, "effect_pipeline", "per_tick", 0, "meter"), "enrgy")
    document.put((*BED, "availability"), [{"meter": "fod", "min": 0.1}])
    form = FormModel(document, BED)
    form.set_problems(check(document.source).diagnostics)
    amount, more = (each for each in form.rows() if each.problem)
    assert (amount.name, more.control) == ("Each step: enrgy", ControlKind.MORE)
    assert 'did you mean "energy"?' in amount.problem.text


def test_a_rare_key_of_a_nested_entry_appears_under_its_own_heading():
    document = opened()
    document.put(path := ("drive_as_code", "drive_as_code", "modifiers", "low"), LOW_FOOD)
    assert "Name" not in [each.label for each in FormModel(document, path).rows()[1:]]
    assert [each.label for each in form_at(document, *path).rows()][-3:] == ["Multiplier", "Name", "More"]


def test_a_long_list_is_shown_a_stretch_at_a_time():
    text = "affordances:\n" + "".join(f"  - {{name: A{number}}}\n" for number in range(60))
    form = FormModel(document := opened(None, affordances=text), ("affordances",))
    pager = next(each for each in form.rows() if each.control is ControlKind.PAGER)
    assert list(form.choices(pager).values()) == ["1 to 25 of 60", "26 to 50 of 60", "51 to 60 of 60"]
    form.set_value(pager, 50)
    links = [each for each in form.rows() if each.control is ControlKind.LINK]
    assert [link.label for link in links] == [f"A{number}" for number in range(50, 60)]
    form.move(links[0], -1)
    assert editing.raw_value(document.source, (*BED[:-1], 49, "name")) == "A50"


def test_a_slider_stops_at_round_numbers_and_short_of_a_bound_that_is_excluded():
    threshold = row(form_at(opened(), "cascades", "cascades", 0), "Threshold").field_type.slider_range
    assert [threshold.value_at(share) for share in (0, 0.293, 1)] == [0.01, 0.3, 1]
    assert threshold.stepped(0.12345, 1) == 0.13


def test_what_refers_to_an_affordance_by_its_id_follows_the_id():
    document, legend = opened(), ("substrate", "grid", "legend", "B")
    form = form_at(document, *BED)
    enter(form, "Id", "cot")
    document.put(legend, "cot")
    document.put(STAGES, [{"name": "easy", "overrides": {"affordances.affordances.cot.duration_ticks": 2}}])

    def references():
        assert check(document.source).universe
        return editing.raw_value(document.source, legend), *editing.raw_value(
            document.source, (*STAGES, 0, "overrides")
        )

    enter(form, "Id", "bunk")
    assert references() == ("bunk", "affordances.affordances.bunk.duration_ticks")
    enter(form, "Id", "Tavern")
    assert "already the name of" in row(form, "Id").problem.text
    form.remove(row(form, "Id"))
    assert references() == ("Bed", "affordances.affordances.Bed.duration_ticks")
    assert editing.raw_value(document.source, (*BED, "id")) is None


def test_overrides_follow_a_cascade_that_a_form_renames_and_a_cost_that_it_moves():
    document, cascade = opened(), ("cascades", "cascades", 0)
    document.put((*cascade, "name"), "hunger")
    document.put((*BED, "costs"), [{"meter": "money", "amount": 0.1}, {"meter": "food", "amount": 0.1}])
    overrides = {"cascades.cascades.hunger.strength": 0.5, "affordances.affordances.Bed.costs.0.amount": 0}
    document.put(STAGES, [{"name": "easy", "overrides": overrides}])

    enter(form_at(document, *cascade), "Name", "famine")
    form = form_at(document, *BED)
    form.move(next(each for each in form.rows() if each.entry and each.entry.path == (*BED, "costs", 0)), 1)

    followed = ["cascades.cascades.famine.strength", "affordances.affordances.Bed.costs.1.amount"]
    assert list(editing.raw_value(document.source, (*STAGES, 0, "overrides"))) == followed
    enter(form_at(document, *cascade), "Name", "")
    assert document.draft.pack.cascades.cascades[0].name is None


def test_the_position_of_an_affordance_that_is_drawn_twice_says_which_it_is():
    bed, park = (row(form_at(opened(), *BED[:2], number), "Position") for number in (0, 5))

    assert (bed.label, park.label, park.value) == ("Position", "First position", "6, 0")
