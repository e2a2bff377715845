"""Each kind of mistake, and exactly what the user is told."""

import pytest

from worldloom.universe import PackError, check, load

BARS = """\
bars:
  - name: energy
    initial: 0.5
terminal_conditions:
  - meter: energy
    operator: "<="
"""
AFFORDANCES = """\
affordances:
  - name: Bed
    costs:
      - {meter: energy, amount: 0.5}
"""


def printed(pack):
    return "\n\n".join(map(str, check(pack).diagnostics)) + "\n"


def test_a_report_shows_what_where_and_what_to_try(write_pack):
    pack = write_pack(affordances=AFFORDANCES.replace("energy", "enrgy"))
    expected = """\
error[UAC-RES-002]: Bed names "enrgy", but no meter has that name
 --> affordances.yaml:4:17
  |
4 |       - {meter: enrgy, amount: 0.5}
  |                 ^^^^^
hint: did you mean "energy"? Meters are declared in bars.yaml.
"""
    assert printed(pack) == expected
    with pytest.raises(PackError) as raised:
        load(pack)
    assert f"{raised.value}\n" == expected


def test_the_marker_stays_under_its_text_after_wide_characters(write_pack):
    lines = printed(write_pack(bars="bars: [{name: 空腹, initial: 半分}]")).splitlines()
    assert lines[3:5] == ["1 | bars: [{name: 空腹, initial: 半分}]", "  |" + " " * 30 + "^^^^"]


def test_a_long_line_is_shown_only_round_the_problem(write_pack):
    lines = printed(write_pack(bars=f"{{notes: {'x' * 5000}, bars: [{{name: energy, initial: 7}}]}}")).splitlines()
    assert len(lines[3]) < 110
    assert lines[3][lines[4].index("^")] == "7"


def test_a_pack_s_text_cannot_send_escape_codes_to_the_terminal(write_pack):
    report = printed(write_pack(bars=BARS + '"\\e[2Jkey": 1\n'))
    assert "unknown key" in report
    assert "\x1b" not in report


SLIPS = {
    # What is typed in place of what; then the code, line, text marked, and parts of the message and hint.
    "tab": ("    initial", "\tinitial", "YAML_SYNTAX_ERROR", 3, "\t", "a tab", "spaces"),
    "no-break indent": ("    init", "\xa0\xa0init", "YAML_SYNTAX_ERROR", 3, "\xa0", "no-break", "ordinary space"),
    "no-break space": ("initial: ", "initial:\xa0", "YAML_SYNTAX_ERROR", 3, "\xa0", "no-break", "ordinary space"),
    "no-break above": ("bars:", "notes:\xa0x\n\nbars:", "YAML_SYNTAX_ERROR", 1, "\xa0", "no-break", "ordinary space"),
    "code fence": ("bars:", "```yaml\nbars:", "YAML_SYNTAX_ERROR", 1, "```", "Markdown", "delete"),
    "conflict": ("bars:", "<<<<<<< HEAD\nbars:", "YAML_SYNTAX_ERROR", 1, "<<<<<<<", "merge conflict", "keep one"),
    "tight colon": ("name: ", "name:", "YAML_SYNTAX_ERROR", 2, ":", "needs a space", "key: value"),
    "tight dash": ("- name", "-name", "YAML_SYNTAX_ERROR", 2, "-", "needs a space", "- key"),
    "equals sign": ("initial:", "initial =", "YAML_SYNTAX_ERROR", 3, "=", "not by a colon", "key: value"),
    "indentation": ("    initial", "   initial", "YAML_SYNTAX_ERROR", 3, "i", "line 2", "indentation"),
    "open bracket": ("0.5", "[0.5", "YAML_SYNTAX_ERROR", 4, ":", "line 3", "bracket"),
    "backslash": ("0.5", '"C:\\maps"', "YAML_SYNTAX_ERROR", 3, "\\", "escape", "single quotes"),
    "bare >=": ('"<="', ">=", "YAML_SYNTAX_ERROR", 6, ">=", "meaning of its own", '">="'),
    "bare !=": ('"<="', "!=", "YAML_SYNTAX_ERROR", 6, "!=", "meaning of its own", '"!="'),
    "bare >": ('"<="', ">", "BAD_VALUE", 6, ">", "operator cannot be", '">"'),
    "Python tag": ("0.5", "!!python/name:len", "YAML_SYNTAX_ERROR", 3, "!!python/name:len", "not allowed", "plain"),
    "alias loop": ("0.5", "&a [*a]", "YAML_SYNTAX_ERROR", 3, "*a", "no finished anchor", "&a"),
    "two documents": ("terminal", "---\nterminal", "YAML_SYNTAX_ERROR", 5, "terminal_conditions:", "second", "---"),
    "control character": ("0.5", "0.5\0", "ENCODING", 3, "\0", "U+0000", "delete it"),
    "duplicate key": ("0.5", "0.5\n    initial: 1", "DUPLICATE_KEY", 4, "initial", "on line 3", "keep one"),
    "duplicate name": ("0.5", "0.5\n  - name: energy", "DUPLICATE_NAME", 4, "energy", "on line 2", "rename"),
    "misspelt key": ("initial", "intial", "UNKNOWN_KEY", 3, "intial", '"intial"', 'did you mean "initial"?'),
    "misspelt needed key": ("meter:", "metre:", "UNKNOWN_KEY", 5, "metre", '"metre"', 'did you mean "meter"?'),
    "strange key": ("initial", "xyzzy", "UNKNOWN_KEY", 3, "xyzzy", '"xyzzy"', "name, initial, base_depletion"),
    "misspelt name": ("meter: e", "meter: E", "UAC-RES-006", 5, "Energy", "no meter", 'did you mean "energy"?'),
    "misspelt choice": ("initial: 0.5", "tier: pivot", "BAD_VALUE", 3, "pivot", "tier", 'did you mean "pivotal"?'),
    "missing key": ("name: energy", "name:", "MISSING_KEY", 2, "name", "`name` is missing", "add `name"),
    "boolean name": ("name: energy", "name: no", "BAD_VALUE", 2, "no", "true or false", '"no"'),
    "name of two lines": ("name: energy", 'name: "a\\nb"', "BAD_VALUE", 2, '"a\\nb"', "line break", "one line"),
    "not a number": ("0.5", ".nan", "BAD_VALUE", 3, ".nan", "finite number", "ordinary number"),
    "infinity": ("0.5", "-.inf", "BAD_VALUE", 3, "-.inf", "finite number", "ordinary number"),
    "decimal comma": ("0.5", "0,5", "BAD_VALUE", 3, "0,5", "decimal comma", "decimal point"),
    "per cent": ("0.5", "50%", "BAD_VALUE", 3, "50%", "must be a number", "50% is 0.5"),
    "out of range": ("0.5", "50", "BAD_VALUE", 3, "50", "at most 1", "50% is 0.5"),
    "impossible date": ("0.5", "2024-13-45", "BAD_VALUE", 3, "2024-13-45", "must be a number", "number"),
    "bare colour": ("initial: 0.5", "color: #ff0000", "BAD_VALUE", 3, "#ff0000", "comment", '"#ff0000"'),
    "missing dash": ("- name", "  name", "BAD_VALUE", 1, "bars", "must be a list", "dash"),
}
AFFORDANCE_SLIPS = {
    "decimal comma in brackets": ("0.5", "0,5", "BAD_VALUE", 4, "0,5", "decimal comma", "write 0.5"),
    "no meter": ("meter: energy, ", "", "UAC-RES-003", 4, "{amount: 0.5}", "`meter` is missing", "add"),
    "retired key": ("costs", "effects", "UNKNOWN_KEY", 3, "effects", '"effects"', "effect_pipeline.on_start"),
    "bare position": ("Bed", "Bed\n    position: 1,2", "BAD_VALUE", 3, "1,2", "square brackets", "[x, y]"),
    "clock time": ("Bed", "Bed\n    operating_hours: [8:30, 17]", "BAD_VALUE", 3, "8:30", "whole", "without minutes"),
    "misspelt type": ("Bed", "Bed\n    capabilities: [type: cooldwn]", "BAD_VALUE", 3, "cooldwn", "type", "cooldown"),
    "outside the grid": ("Bed", "Bed\n    position: [3, 0]", "UAC-VAL-010", 3, "[3, 0]", "outside", "from 0"),
}


@pytest.mark.parametrize("slip", SLIPS | AFFORDANCE_SLIPS)
def test_a_slip_gives_one_error_that_names_its_cause_and_place(write_pack, slip):
    right, wrong, code, line, marked, cause, cure = (SLIPS | AFFORDANCE_SLIPS)[slip]
    stem, text = ("bars", BARS) if slip in SLIPS else ("affordances", AFFORDANCES)
    text = text.replace(right, wrong)

    (problem,) = check(write_pack(**{stem: text})).diagnostics

    assert (problem.severity, problem.code, problem.file, problem.line) == ("error", code, f"{stem}.yaml", line)
    assert problem.excerpt == text.split("\n")[line - 1]
    assert problem.excerpt[problem.column - 1 :][: problem.length].startswith(marked)
    assert cause in problem.message
    assert cure in problem.hint


def test_a_file_in_an_old_windows_encoding_is_refused_at_the_first_odd_letter(write_pack):
    bars = BARS.replace("0.5", "0.5 # café").replace("\n", "\r\n").encode("cp1252")
    (problem,) = check(write_pack(bars=bars)).diagnostics
    assert (problem.code, problem.line, problem.column) == ("ENCODING", 3, 23)
    assert "UTF-8" in problem.hint


@pytest.mark.parametrize("stem", ["bars", "cues"])
@pytest.mark.parametrize("content", [b"", b" \r\n", b"\xef\xbb\xbf"])
def test_an_empty_file_is_an_error(write_pack, stem, content):
    (problem,) = check(write_pack(**{stem: content})).diagnostics
    assert (problem.code, problem.file, problem.message) == ("EMPTY_FILE", f"{stem}.yaml", "the file is empty")


def test_an_optional_file_of_comments_has_its_defaults(write_pack):
    assert load(write_pack("commented", cues="# none yet\n")).hash == load(write_pack()).hash


def test_an_unknown_key_in_a_lenient_mapping_is_a_warning_that_says_where_it_belongs(write_pack):
    report = check(write_pack(training="max_steps_per_episode: 9\n"))
    (problem,) = report.diagnostics
    assert (problem.severity, problem.message) == ("warning", 'unknown key "max_steps_per_episode" is ignored')
    assert "belongs under `curriculum`" in problem.hint
    assert report.universe.lifespan == 500


def test_a_misspelt_name_is_matched_among_very_many(write_pack):
    affordances = {"affordances": [{"name": f"stall{number}x"} for number in range(1000, 1900)]}
    training = "environment: {enabled_affordances: [sstall1234x, stall1567y]}"
    problems = check(write_pack(affordances=affordances, training=training)).diagnostics
    assert [problem.hint.split('"')[1] for problem in problems] == ["stall1234x", "stall1567x"]


def test_a_mistake_that_aliases_repeat_is_reported_once(write_pack):
    affordances = "affordances:\n- {name: A, costs: &c [{metre: energy, amount: x}]}\n- {name: B, costs: *c}"
    assert [p.code for p in check(write_pack(affordances=affordances)).diagnostics] == ["UNKNOWN_KEY", "BAD_VALUE"]


def test_all_problems_of_a_stage_come_together_and_later_stages_wait(write_pack):
    unresolved = {"affordances": AFFORDANCES.replace("energy", "nrg"), "training": "training: {enabled_actions: [FLY]}"}
    unparsed = {"bars": BARS.replace("0.5", "2").replace("operator", "value"), "cues": "\tx: 1", "substrate": None}

    def places(**files):
        return [(p.file, p.line, p.code) for p in check(write_pack(str(len(files)), **files)).diagnostics]

    assert places(**unresolved, **unparsed) == [
        ("bars.yaml", 3, "BAD_VALUE"),
        ("bars.yaml", 6, "BAD_VALUE"),
        ("cues.yaml", 1, "YAML_SYNTAX_ERROR"),
        ("substrate.yaml", 1, "MISSING_FILE"),
    ]
    assert places(**unresolved) == [("affordances.yaml", 4, "UAC-RES-002"), ("training.yaml", 1, "UAC-ACT-001")]


def test_a_problem_in_shared_actions_says_where_their_file_is(write_pack, tmp_path):
    (tmp_path / "global_actions.yaml").write_text("custom_actions: [{name: REST, effects: {mood: 0.1}}]")
    (problem,) = check(write_pack()).diagnostics
    assert (problem.code, problem.file) == ("UAC-ACT-002", "global_actions.yaml")
    assert "folder above" in problem.hint


def test_a_later_format_is_refused_without_complaints_about_its_content(write_pack):
    (problem,) = check(write_pack(bars="bars: [{new_key: 1}]", substrate="type: torus\nformat: 2\n")).diagnostics
    assert (problem.code, problem.file, problem.line) == ("LATER_FORMAT", "substrate.yaml", 2)
    assert problem.message == "the file is in pack format 2, and this version of Worldloom reads format 1"
    assert "update Worldloom" in problem.hint


def test_the_present_format_may_be_stated_and_version_is_the_author_s_own(write_pack):
    stated = load(write_pack("stated", bars=f"format: 1\nversion: '7.0'\n{BARS}"))
    assert (stated.hash, stated.warnings) == (load(write_pack(bars=BARS)).hash, ())


def test_both_spellings_of_one_file_are_refused(write_pack):
    pack = write_pack()
    (pack / "bars.yml").write_text(BARS)
    (problem,) = check(pack).diagnostics
    assert problem.code == "AMBIGUOUS_FILE"
    assert "both bars.yaml and bars.yml" in problem.message


@pytest.mark.parametrize(
    ("stem", "stray", "severity"), [("bars", "bars.yaml.txt", "error"), ("cascades", "cascade.yaml", "warning")]
)
def test_a_misnamed_file_is_pointed_out(write_pack, stem, stray, severity):
    pack = write_pack(**{stem: None})
    (pack / stray).write_text(BARS)
    (problem,) = check(pack).diagnostics
    assert (problem.severity, problem.code) == (severity, "MISSING_FILE")
    assert stray in str(problem)


@pytest.mark.parametrize(
    ("given", "cause", "cure"),
    [
        ("packs/town/bars.yaml", "is a file, not a pack", "town"),
        ("packs", "is a folder of packs: town", "town"),
        ("packs/twon", "there is no pack", 'did you mean "town"?'),
        ("vilage", "there is no pack", 'did you mean "village"?'),
        ("~no such user", "there is no pack", "bundled"),
        (".", "holds no pack", "worldloom new"),
    ],
)
def test_something_else_in_place_of_a_pack_is_named_for_what_it_is(
    write_pack, tmp_path, monkeypatch, given, cause, cure
):
    write_pack("packs/town")
    monkeypatch.chdir(tmp_path)
    (problem,) = check(given).diagnostics
    assert cause in problem.message
    assert cure in problem.hint
