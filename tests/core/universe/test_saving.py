"""However an editor saves a pack, it is the same pack."""

import codecs
import unicodedata

import numpy as np
import pytest
import yaml

from worldloom.universe import bundled_names, check, load, read_pack

BARS = """\
version: "1.0"
bars:
  - name: énergie
    base_depletion: 0.0001
  - name: 空腹
    base_depletion: 0.0001
    initial: 0.5
terminal_conditions:
  - {meter: énergie, operator: "<=", value: 0}
"""
AFFORDANCES = """\
affordances:
  - name: Café 🛏
    id: "010"
    effect_pipeline:
      on_start:
        - {meter: 空腹, amount: 0.5}
"""
SUBSTRATE = """\
type: grid
grid:
  legend: {C: "010"}
  map: |
    .C.
    #..
"""
FILES = {"bars": BARS, "affordances": AFFORDANCES, "substrate": SUBSTRATE}

WAYS_OF_SAVING = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2),
    "Notepad's UTF-16": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "big-endian UTF-16": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "document markers": lambda text: f"%YAML 1.1\n---\n{text}...\n",
    "an empty document after it": lambda text: f"---\n{text}---\n",
    "no final newline": lambda text: text.rstrip(),
    "trailing spaces": lambda text: text.replace("\n", "  \n") + "\n\n",
    "comments": lambda text: "# 👩‍🔧 Даге\n" + text.replace("0.5\n", "0.5  # half\n"),
    "exponents": lambda text: text.replace("0.0001", "1e-4").replace("0.5", "5E-1"),
    "quoted numbers": lambda text: text.replace("0.5", '"0.5"'),
    "unquoted version and id": lambda text: text.replace('"1.0"', "1.0").replace('"010"', "010"),
    "accents as macOS types them": lambda text: text.replace("meter: é", unicodedata.normalize("NFD", "meter: é")),
    "sorted, escaped and in brackets": lambda text: yaml.safe_dump(yaml.safe_load(text), default_flow_style=True),
}


def assert_same(universe, other):
    assert universe.hash == other.hash
    assert universe.warnings == other.warnings == ()
    assert universe.observation.names == other.observation.names
    for table, other_table in zip(universe.rules, other.rules, strict=True):
        np.testing.assert_array_equal(table, other_table)


@pytest.fixture
def plain(write_pack):
    return load(write_pack("plain", **FILES))


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_the_way_of_saving_changes_nothing(write_pack, plain, way):
    saved = {stem: WAYS_OF_SAVING[way](text) for stem, text in FILES.items()}
    assert saved != FILES
    assert_same(load(write_pack(**saved)), plain)


def test_anchors_and_merge_keys_mean_what_they_repeat(write_pack, plain):
    bars = """\
usual: &usual {base_depletion: 0.0001, initial: 1}
bars:
  - {<<: *usual, name: &first énergie}
  - initial: 0.5
    <<: [*usual]
    name: 空腹
terminal_conditions:
  - {meter: *first}
"""
    assert_same(load(write_pack(**FILES | {"bars": bars})), plain)


@pytest.mark.parametrize("name", ["bars.yml", "Bars.YAML"])
def test_a_file_may_be_named_in_other_ways(write_pack, plain, name):
    pack = write_pack(**FILES)
    (pack / "bars.yaml").rename(pack / name)
    assert_same(load(pack), plain)
    assert load(pack, ["bars.bars.0.initial=0.5"]).source.files.keys() == {name, "affordances.yaml", "substrate.yaml"}


def test_a_read_only_folder_with_an_awkward_name_is_opened_and_left_as_it_was(write_pack, plain):
    pack = write_pack("Mes univers [2]/ville é (copy)", **FILES)
    before = {path: path.stat().st_mtime_ns for path in [pack, *pack.iterdir()]}
    pack.chmod(0o555)
    try:
        universe = load(pack, ["bars.description=changed"])
    finally:
        pack.chmod(0o755)
    assert_same(universe, plain)
    assert universe.name == "ville é (copy)"
    assert {path: path.stat().st_mtime_ns for path in [pack, *pack.iterdir()]} == before


@pytest.mark.parametrize("way", ["byte-order mark", "CRLF", "Notepad's UTF-16"])
def test_a_problem_has_the_same_place_however_the_file_is_saved(write_pack, way):
    broken = WAYS_OF_SAVING[way](AFFORDANCES.replace("amount: 0.5", "amount: half"))
    (problem,) = check(write_pack(**FILES | {"affordances": broken})).diagnostics
    assert (problem.line, problem.column, problem.excerpt) == (6, 31, "        - {meter: 空腹, amount: half}")


def test_a_count_may_have_an_exponent(write_pack):
    assert load(write_pack(brain="replay: {capacity: 1.5e6}")).brain.replay.capacity == 1_500_000


def test_the_pack_s_own_actions_win_over_those_of_the_folder_above(write_pack, tmp_path):
    (tmp_path / "global_actions.yaml").write_text("custom_actions: [{name: SHARED}]")
    assert load(write_pack("heir")).action_names[-1] == "SHARED"
    own = write_pack("own", global_actions="custom_actions: [{name: OWN}]")
    assert load(own).action_names[-2:] == ("WAIT", "OWN")


@pytest.mark.parametrize("name", bundled_names())
def test_a_bundled_universe_has_no_problems(name):
    assert check(name).diagnostics == ()


def test_every_pack_that_townlet_ships_compiles_unchanged(townlet):
    sizes = {
        "L0_0_minimal": (66, 8),
        "L0_5_dual_resource": (82, 8),
        "L_N1_debug": (65, 8),
        "L1_3D_house": (253, 10),
        **dict.fromkeys(["L1_full_observability", "L2_partial_observability", "L3_temporal_mechanics"], (121, 8)),
        "L1_continuous_1D": (30, 6),
        "L1_continuous_2D": (32, 197),
        "L1_continuous_3D": (34, 10),
        "aspatial_test": (13, 4),
    }
    packs = {path.parent.name: path.parent for path in townlet.glob("configs/*/bars.yaml")}
    assert check(packs.pop("templates")).universe is None  # Townlet refuses it too
    universes = {name: load(folder) for name, folder in packs.items()}
    assert universes.keys() == {*sizes, "test"}
    assert {name: (universes[name].observation.size, len(universes[name].action_names)) for name in sizes} == sizes


def test_townlet_s_packs_keep_their_hash_when_a_program_rewrites_them(townlet):
    for name in ("L0_5_dual_resource", "L1_continuous_2D", "L3_temporal_mechanics", "aspatial_test", "test"):
        source = rewritten = read_pack(townlet / "configs" / name)
        for file, content in source.files.items():
            rewritten = rewritten.with_file(file, yaml.dump(yaml.load(content, yaml.CSafeLoader)).encode("utf-16"))
        assert load(rewritten).hash == load(source).hash, name
