import difflib
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from worldloom import WorldloomError
from worldloom.universe import PackSource, editing, read_pack
from worldloom.universe.editing.yaml_format import raw_equal, to_raw
from worldloom.universe.parsing.yaml_tree import read_document

TEXT = """\
# heading
name: 'Bed'  # quoted
size: 3
empty:
points: [[1, 2], [3, 4]]
art: |  # the map
  .#.
  ...

items:  # in a block
  # first
  - name: a
    cost: {meter: x, amount: 0.1}  # cheap

  # second
  - name: b
    deep:
      - {k: 1}
      - {k: 2}
level:
- 1
- 2
tall: [
  one,
  two,
]
base: &base
  rate: 1
  tags: &tags [p, q]
child:
  <<: *base
  own: 2
again: *tags
# tail
"""


def source_of(content):
    return PackSource("pack", Path(), {"bars.yaml": content if isinstance(content, bytes) else content.encode()})


def changed_lines(edited, text=TEXT):
    lines = difflib.ndiff(text.splitlines(), edited.files["bars.yaml"].decode().splitlines())
    return [line for line in lines if line[0] in "+-"]


@pytest.mark.parametrize(
    ("edit", "path", "arguments", "lines"),
    [
        ("put", ["name"], ["Ann's"], ["- name: 'Bed'  # quoted", "+ name: 'Ann''s'  # quoted"]),
        ("put", ["size"], [1e-5], ["- size: 3", "+ size: 1.0e-05"]),
        ("put", ["size"], ["no"], ["- size: 3", '+ size: "no"']),
        ("put", ["empty"], ["#ff0000"], ["- empty:", '+ empty: "#ff0000"']),
        ("put", ["art"], [".#.\n.@.\n"], ["-   ...", "+   .@."]),
        ("put", ["points"], [[[1, 2], [3, 5]]], ["- points: [[1, 2], [3, 4]]", "+ points: [[1, 2], [3, 5]]"]),
        ("put", ["items", 1, "open"], [True], ["+     open: true"]),
        ("put", ["new", "list"], [[{"a": 1}]], ["+ new:", "+   list:", "+     - {a: 1}"]),
        ("put", ["child", "rate"], [5], ["+   rate: 5"]),
        ("put", ["again", 0], ["z"], ["- again: *tags", "+ again: [z, q]"]),
        ("insert", ["items"], [{"name": "c", "n": 1}], ["+ ", "+   - name: c", "+     n: 1"]),
        ("insert", ["items", 1, "deep"], [{"k": 0}, 0], ["+       - {k: 0}"]),
        ("insert", ["level"], [3], ["+ - 3"]),
        ("insert", ["tall"], ["three"], ["+   three,"]),
        ("remove", ["tall", 0], [], ["-   one,"]),
        ("remove", ["size"], [], ["- size: 3"]),
        ("remove", ["points", 1], [], ["- points: [[1, 2], [3, 4]]", "+ points: [[1, 2]]"]),
        ("rename_key", ["size"], ["extent"], ["- size: 3", "+ extent: 3"]),
    ],
)
def test_an_edit_touches_only_its_own_lines(edit, path, arguments, lines):
    edited = getattr(editing, edit)(source_of(TEXT), ["bars", *path], *arguments)

    assert changed_lines(edited) == lines


def test_an_item_takes_its_comments_along_when_it_moves_or_goes():
    moved = editing.move(source_of(TEXT), ["bars", "items", 1], 0).files["bars.yaml"].decode()
    removed = editing.remove(source_of(TEXT), ["bars", "items", 0]).files["bars.yaml"].decode()

    assert sorted(moved.splitlines()) == sorted(TEXT.splitlines())
    assert moved.index("# second") < moved.index("name: b") < moved.index("# first") < moved.index("name: a")
    assert "items:  # in a block\n  # second\n  - name: b\n" in removed


def test_changing_what_an_alias_repeats_leaves_the_copies_as_they_were():
    edited = editing.put(source_of(TEXT), ["bars", "base", "rate"], 9)

    assert [editing.raw_value(edited, ["bars", key, "rate"]) for key in ("base", "child")] == ["9", "1"]
    assert b"again: *tags\n# tail" in edited.files["bars.yaml"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("# heading\n", "# 🛏\r\n").encode(),
    ],
)
def test_encoding_and_line_endings_survive(save):
    edited = editing.put(source_of(save(TEXT)), ["bars", "size"], 4)

    assert edited.files["bars.yaml"] == save(TEXT.replace("size: 3", "size: 4"))


def test_a_missing_file_is_created_and_a_broken_one_is_left_alone():
    assert editing.put(source_of(TEXT), ["brain", "ppo", "epochs"], 2).files["brain.yaml"] == b"ppo:\n  epochs: 2\n"
    with pytest.raises(WorldloomError, match="mend its text"):
        editing.put(source_of("a: ["), ["bars", "b"], 1)


def test_places_and_paths_lead_to_each_other():
    source, path = source_of(TEXT), ("bars", "items", 0, "cost", "amount")
    span = editing.locate(source, path)

    assert TEXT[span.start : span.end] == "amount: 0.1"
    assert editing.path_at(source, "bars", span.start + 3) == path
    assert editing.path_at(source, "bars", TEXT.index("- name: b")) == ("bars", "items", 1, "name")


WORDS = st.sampled_from(["a", "no", "", "x: y", "#", "é 🛏", "null", "- z", "1,5", "it's", " pad", "a\nb", ".#\n..\n"])
SCALARS = WORDS | st.integers(-9, 99) | st.booleans() | st.sampled_from([0.5, 1e-7, -2.0, None])
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3), max_leaves=6
)


def plain(data):
    if isinstance(data, dict):
        return {key: plain(member) for key, member in data.items()}
    return [plain(member) for member in data] if isinstance(data, list) else data


def collections(data, path=("bars",)):
    if isinstance(data, dict | list):
        yield path, data
        for key, member in data.items() if isinstance(data, dict) else enumerate(data):
            yield from collections(member, (*path, key))


def edit_at_random(source, expected, draw):
    """Make one edit of the text, and the same of the expected data."""
    path, collection = draw(st.sampled_from(list(collections(expected))))
    keys = list(collection) if isinstance(collection, dict) else list(range(len(collection)))
    edit, value = draw(st.sampled_from(["add", "put", "remove", "shift"])) if keys else "add", draw(VALUES)
    key = draw(st.sampled_from(keys)) if keys else 0
    if edit == "remove":
        del collection[key]
        return editing.remove(source, (*path, key))
    if isinstance(collection, list) and edit == "add":
        collection.insert(index := draw(st.integers(0, len(keys))), to_raw(value))
        return editing.insert(source, path, value, index)
    if isinstance(collection, list) and edit == "shift":
        collection.insert(to := draw(st.sampled_from(keys)), collection.pop(key))
        return editing.move(source, (*path, key), to)
    if edit == "shift" and "renamed" not in collection:
        collection["renamed"] = collection.pop(key)
        return editing.rename_key(source, (*path, key), "renamed")
    key = draw(WORDS) if edit == "add" else key
    collection[key] = to_raw(value)
    return editing.put(source, (*path, key), value)


@settings(max_examples=300)
@given(st.data())
def test_after_random_edits_the_text_reads_as_expected_and_keeps_its_outer_comments(data):
    source, expected = source_of(TEXT), plain(read_document(TEXT).data)
    for _ in range(data.draw(st.integers(1, 6))):
        source = edit_at_random(source, expected, data.draw)

        text = source.files["bars.yaml"].decode()
        assert raw_equal(editing.raw_value(source, ["bars"]), expected)
        assert yaml.compose(text) is not None
        assert text.startswith("# heading\n")
        assert text.endswith("# tail\n")


def test_changing_any_number_of_townlets_packs_changes_one_line(townlet):
    source = read_pack(townlet / "configs" / "L3_temporal_mechanics")
    for stem in ("bars", "cascades", "training", "brain", "substrate"):
        before = source.files[f"{stem}.yaml"].splitlines()
        for path, collection in collections(editing.raw_value(source, [stem]), (stem,)):
            for key, value in collection.items() if isinstance(collection, dict) else enumerate(collection):
                if isinstance(value, str) and value[:1].isdigit():
                    after = editing.put(source, (*path, key), 0.4321).files[f"{stem}.yaml"].splitlines()
                    assert sum(old != new for old, new in zip(before, after, strict=True)) == 1


@pytest.mark.parametrize(
    ("before", "edit", "arguments", "after"),
    [
        ("a:\n  # - old\n\n  # why\n  - 1\nb: 1\n", editing.remove, [("a", 0)], "a: []\n  # - old\n\n  # why\nb: 1\n"),
        ("a: [\n  1,  # one\n]\n", editing.insert, [("a",), 2], "a: [\n  1,  # one\n  2,\n]\n"),
        ("a: [\n  1  # one\n]\n", editing.insert, [("a",), 2], "a: [\n  1,  # one\n  2\n]\n"),
        ("a: [\n  1,  # one\n  2,  # two\n]\n", editing.remove, [("a", 0)], "a: [\n  2,  # two\n]\n"),
        ("a: 1  # goes\n      # on\n", editing.put, [("b",), 2], "a: 1  # goes\n      # on\nb: 2\n"),
        ("a:\n- k: 1\n  # j: 2\n- k: 2\n", editing.move, [("a", 0), 1], "a:\n- k: 2\n- k: 1\n  # j: 2\n"),
        ("a: >  # why\n  prose\n", editing.put, [("a",), ["x"]], "a: [x]  # why\n"),
        ("a: >  # why\n  prose\n", editing.put, [("a",), "x"], "a: x  # why\n"),
        ('a: ["x"]\n', editing.insert, [("a",), "y"], 'a: ["x", "y"]\n'),
        ("a:\n- 'x'\n", editing.insert, [("a",), "y"], "a:\n- 'x'\n- 'y'\n"),
        ("a: 1.00\n", editing.put, [("a",), 1.0], "a: 1.00\n"),
        ("a: []\n", editing.insert, [("a",), {"name": "x", "k": 1}], "a:\n  - name: x\n    k: 1\n"),
        ("a:\n- {k: x}\n", editing.insert, [("a",), {"k": "y" * 120}], f"a:\n- {{k: x}}\n- k: {'y' * 120}\n"),
    ],
)
def test_comments_stay_with_what_they_describe_and_new_text_follows_the_author(before, edit, arguments, after):
    keys, *others = arguments
    assert edit(source_of(before), ("bars", *keys), *others).files["bars.yaml"].decode() == after
