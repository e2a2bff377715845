"""The JSON Schemas and the manual agree with the schema that the compiler uses."""

import re
import runpy
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from worldloom.universe import bundled_names, check, limits, read_pack
from worldloom.universe.kinds import all_schemas
from worldloom.universe.schema.json_schema import json_schemas

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def schemas():
    return json_schemas(all_schemas())


class EditorLoader(yaml.CSafeLoader):
    """Editors read YAML 1.2, in which `1e-4` is a number."""


EditorLoader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[\d.]+e[-+]?\d+$"), list("0123456789"))


def complaints(schemas, stem, content):
    return [error.message for error in Draft7Validator(schemas[stem]).iter_errors(yaml.load(content, EditorLoader))]


def assert_valid(schemas, pack):
    for file, content in read_pack(pack).files.items():
        assert complaints(schemas, Path(file).stem, content) == [], (pack, file)


def test_every_schema_is_draft_7_and_describes_every_key(schemas):
    for stem, schema in schemas.items():
        Draft7Validator.check_schema(schema)
        for name, section in {stem: schema, **schema.get("$defs", {})}.items():
            assert section["description"], name
            assert [key for key, value in section["properties"].items() if not value["description"]] == [], name


@pytest.mark.parametrize("name", bundled_names())
def test_a_bundled_universe_fits_the_schemas(schemas, name):
    assert_valid(schemas, name)


def test_townlet_s_packs_fit_the_schemas(schemas, townlet):
    packs = [path.parent for path in townlet.glob("configs/*/brain.yaml")]
    assert len(packs) == 12
    for pack in [*packs, townlet / "benchmark"]:
        assert_valid(schemas, pack)


@pytest.mark.parametrize(
    ("stem", "text", "is_valid"),
    [
        ("bars", "bars: [{name: energy, initial: null, description: [any, thing]}]", True),
        ("bars", "bars: [{name: energy, initial: 2}]", False),
        ("bars", "bars: [{name: energy, intial: 1}]", False),
        ("bars", "bars: [{initial: 1}]", False),
        ("bars", "format: 2\nbars: [{name: energy}]", False),
        ("affordances", "affordances: [{name: Bed, id: 0, position: {q: 1, r: 1}, operating_hours: [18, 28]}]", True),
        ("affordances", "affordances: [{name: Bed, operating_hours: [24, 8]}]", False),
        ("affordances", "affordances: [{name: Bed, capabilities: [{type: cooldown, cooldown_ticks: 2}]}]", True),
        ("affordances", "affordances: [{name: Bed, capabilities: [{type: cooldown}]}]", False),
        ("substrate", "type: grid\ngrid: {width: 3, height: 3, start: [0, 0], walls: [[0, 1]]}\nunknown: 1", True),
        ("substrate", "type: grid\ngrid: {width: 3, height: 3, boundary: warp}", False),
        ("brain", "replay: {capacity: 1e6}\noptimizer:", True),
        ("brain", "replay: {capacity: 0}", False),
        ("variables_reference", "exposed_observations: [meters, {source_variable: position}]", True),
        ("action_labels", "custom: {'0': WEST}", True),
    ],
)
def test_the_editor_and_the_compiler_agree(schemas, write_pack, stem, text, is_valid):
    assert (check(write_pack(**{stem: text})).universe is not None) == is_valid
    assert (complaints(schemas, stem, text) == []) == is_valid


def test_the_pack_reference_is_current_and_its_links_lead_somewhere():
    page = runpy.run_path(str(ROOT / "docs" / "pack_reference.py"))["page"]()
    assert (ROOT / "docs" / "reference" / "keys.md").read_text(encoding="utf-8") == page, "run docs/pack_reference.py"
    anchors = [heading.replace(".", "") for heading in re.findall(r"^#+ (.*)", page, re.MULTILINE)]
    assert len(set(anchors)) == len(anchors)
    assert set(re.findall(r"]\(#(.*?)\)", page)) <= set(anchors)


def test_the_manual_states_every_limit():
    manual = (ROOT / "docs" / "reference" / "packs.md").read_text(encoding="utf-8")
    figures = {name: value for name, value in vars(limits).items() if name.isupper() and name != "BATCH_BYTES"}
    assert [name for name, value in figures.items() if f"| {value:,.0f} |" not in manual] == []
    assert f"| {limits.BATCH_BYTES // 2**30} GiB |" in manual


def test_the_manual_s_smallest_pack_compiles(write_pack):
    manual = (ROOT / "docs" / "reference" / "packs.md").read_text(encoding="utf-8")
    report = check(write_pack(**dict(re.findall(r"```yaml\n# (\w+)\.yaml\n(.*?)```", manual, re.DOTALL))))
    assert (report.universe.summary, report.diagnostics) == ("5 × 5 grid · 1 meter · 1 affordance", ())
