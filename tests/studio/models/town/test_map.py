import difflib
import random
from contextlib import suppress

import pytest

from towns import BUNDLED_TOWNS
from worldloom.errors import WorldloomError
from worldloom.kinds.town.compiler.affordance_use import max_gains
from worldloom.universe import check, editing, load, read_pack
from worldloom_studio.models.town.map.editor import MapEditorModel, MapTool
from worldloom_studio.models.town.map.layout import MapPlacement, read_layout
from worldloom_studio.models.town.map.layout_edits import cells_on_line
from worldloom_studio.models.town.map.presets import AFFORDANCE_PRESETS
from worldloom_studio.models.town.map.reshaping import SUBSTRATE_LABELS, SpaceShape, shape_for
from worldloom_studio.models.workspace.document import Document

KITCHEN, WELL = AFFORDANCE_PRESETS[1:3]
BED = {"name": "Bed", "effect_pipeline": {"on_start": [{"meter": "energy", "amount": 0.5}]}}


def editor_for(pack):
    return MapEditorModel(Document(read_pack(pack)))


def changed_lines(editor):
    step = editor.document.history.done[-1]
    before, after = (b"".join(side.files.values()).decode().splitlines() for side in (step.before, step.after))
    return [text[2:].strip() for text in difflib.ndiff(before, after) if text.startswith("+ ")]


def written(editor, *path):
    return editing.raw_value(editor.document.source, path)


def stroke(editor, tool, *points):
    editor.tool = tool
    editor.paint_stroke(points)


def become(editor, kind, axes):
    editor.reshape(shape_for(editor.layout, kind, axes))
    return load(editor.document.source)


def facts(layout):
    homes = sorted((copy.affordance, copy.position if copy.pinned else ()) for copy in layout.deployed_placements)
    return layout.geometry.walls, set(layout.geometry.starts), homes, layout.shuffled


def test_one_changed_cell_of_a_picture_is_one_changed_line():
    editor = editor_for("village")
    stroke(editor, MapTool.WALL, (0, 0))
    assert changed_lines(editor) == ["#.#...P."]
    stroke(editor, MapTool.START, (2, 1))
    assert changed_lines(editor) == [".B@.M..."]
    stroke(editor, MapTool.ERASE, (5, 4))
    assert changed_lines(editor) == ["...C...."]
    editor.move(editor.layout.occupants[1, 1], (7, 1))
    assert changed_lines(editor) == ["..@.M..B"]


def test_a_new_affordance_gets_a_free_letter_in_one_step():
    editor = editor_for("village")
    editor.drop(WELL, (7, 0))
    assert written(editor, "substrate", "grid", "legend")["w"] == "Well"
    assert "..#...Pw" in changed_lines(editor)
    assert [step.label for step in editor.document.history.done] == ["add Well"]
    assert editor.selected == MapPlacement(6, (7, 0))


def test_a_ready_made_affordance_restores_its_meter_by_any_name_or_else_brings_it(write_pack):
    editor = editor_for(write_pack(bars={"bars": [{"name": "energy", "base_depletion": 0.1}, {"name": "Satiation"}]}))
    editor.drop(KITCHEN, (0, 0))
    assert not editor.notes
    editor.drop(WELL, (2, 2))
    pack = load(editor.document.source).pack
    assert [list(max_gains(affordance)) for affordance in pack.affordances.affordances[1:]] == [
        ["Satiation"],
        ["water"],
    ]
    assert "Added the meter water" in editor.notes[0]
    assert len(editor.document.history.done) == 2


@pytest.mark.parametrize("merged", ["", "<<: *first, "])
def test_many_affordances_are_changed_at_once_and_keep_their_comments(write_pack, merged):
    effect = "effect_pipeline: {on_start: [{meter: energy, amount: 0.5}]}"
    text = f"affordances:\n  - &first {{name: Bed, {effect}}}\n  - {{{merged}name: Cot, {effect}}}\n"
    text += "".join(f"  - name: Mat{n}  # soft\n    copies: {1 + n % 2}\n    {effect}\n" for n in range(18))
    editor = editor_for(write_pack(affordances=text, substrate={"type": "grid", "grid": {"width": 20, "height": 20}}))
    shown = [copy.position for copy in editor.layout.placements]
    editor.pin_all()
    assert list(editor.layout.occupants) == shown
    assert len(become(editor, "grid", 3).rules.places) == len(shown)
    assert list(editor.layout.occupants) == [(*at, 0) for at in shown]
    become(editor, "aspatial", 0)
    assert editor.document.content("affordances.yaml") == text


def test_a_wall_where_a_stage_puts_an_affordance_is_refused(write_pack):
    stage = {"overrides": {"affordances.affordances.Bed.position": [0, 0]}}
    editor = editor_for(write_pack(training={"curriculum": {"type": "staged", "stages": [stage]}}))
    with pytest.raises(WorldloomError, match=r"training\.yaml would have an error.*is a wall"):
        stroke(editor, MapTool.WALL, (0, 0))
    assert not editor.document.history.done


def test_what_shares_a_cell_of_a_picture_is_listed():
    editor = editor_for("village")
    stroke(editor, MapTool.START, (1, 1))
    assert changed_lines(editor) == ["start: [[1, 1]]"]
    editor.move(editor.layout.occupants[1, 1], (1, 2))
    assert "position: [1, 2]" in changed_lines(editor)
    assert len(load(editor.document.source).geometry.starts) == 4


def test_a_pack_without_a_picture_lists_its_walls_starts_and_positions(write_pack):
    editor = editor_for(write_pack())
    stroke(editor, MapTool.WALL, *cells_on_line((0, 1), (2, 1)))
    assert changed_lines(editor) == ["walls: [[0, 1], [2, 1]]"]  # The bed is spared.
    editor.copy_to(0, (2, 2))
    assert written(editor, "affordances", "affordances", 0, "positions") == [["1", "1"], ["2", "2"]]
    editor.toggle_pin(editor.selected)
    assert editor.layout.pack.affordances.affordances[0].copies == 2
    assert editor.selected == MapPlacement(0, (2, 2), pinned=False)
    editor.remove(editor.selected)
    assert len(load(editor.document.source).rules.places) == 1


def test_pinning_ends_shuffling_and_unpinning_ends_the_demand_for_positions(write_pack):
    shuffled = editor_for(write_pack("a", training={"environment": {"randomize_affordances": True}}))
    assert shuffled.layout.is_random(shuffled.layout.placements[0])
    shuffled.drop(0, (2, 0))
    assert list(shuffled.layout.occupants) == [(2, 0)]
    assert "randomize_affordances" in shuffled.notes[0]

    fixed = editor_for(write_pack("b", training={"environment": {"randomize_affordances": False}}))
    fixed.toggle_pin(fixed.layout.placements[0])
    assert load(fixed.document.source).pack.environment.randomize_affordances is None


def test_an_affordance_is_left_out_and_brought_in_with_its_action(write_pack):
    training = {"environment": {"interaction": "per_affordance"}, "training": {"enabled_actions": ["UP", "USE_Cot"]}}
    editor = editor_for(write_pack(affordances={"affordances": [BED, BED | {"name": "Cot"}]}, training=training))
    editor.undeploy(editor.layout.placements[1])
    assert list(load(editor.document.source).deployed) == ["Bed"]
    with pytest.raises(WorldloomError, match="only affordance"):
        editor.undeploy(editor.layout.placements[0])
    editor.drop(1, (0, 0))
    assert load(editor.document.source).pack.training.training.enabled_actions == ["UP", "USE_Cot"]


def test_shrinking_says_what_was_dropped():
    editor = editor_for("village")
    editor.reshape(SpaceShape.of_cells([5, 4]))
    assert editor.notes == ["Dropped 2 walls and 1 start.", "Now placed at random: Clinic, Park."]
    assert written(editor, "substrate", "grid", "map") == "..#..\n.B#.M\n.@.W@\nP.T..\n"


def test_a_new_substrate_takes_along_what_depends_on_the_old(write_pack):
    moves = [{"name": "DASH", "delta": [2, 0]}, {"name": "HOME", "teleport_to": [2, 2]}]
    stage = {"overrides": {"affordances.affordances.Bed.position": [0, 0]}}
    training = {
        "environment": {"partial_observability": True},
        "training": {"enabled_actions": ["UP", "LEFT", "INTERACT", "DASH"]},
        "curriculum": {"type": "staged", "stages": [stage]},
    }
    seen = ["energy", "local_view", {"source_variable": "position", "shape": [2]}]
    files = {"global_actions": {"custom_actions": moves}, "variables_reference": {"exposed_observations": seen}}
    editor = editor_for(write_pack(training=training, **files))

    town = become(editor, "continuous", 1)
    assert town.observation.names == ("energy", "position[x]")
    assert town.pack.training.training.enabled_actions == ["LEFT", "INTERACT", "DASH"]
    assert [(move.delta, move.teleport_to) for move in town.pack.global_actions.custom_actions] == [
        ((2,), None),
        (None, (2,)),
    ]
    assert all(word in " ".join(editor.notes) for word in ("sees everything", "local_view", "stage 1"))
    assert written(editor, "variables_reference", "exposed_observations", 1, "shape") == ["1"]
    assert len(editor.document.history.done) == 1
    assert become(editor, "aspatial", 0).action_names == ("INTERACT", "WAIT")


def test_actions_shared_with_sibling_packs_are_disabled_and_never_rewritten(write_pack, tmp_path):
    (tmp_path / "global_actions.yaml").write_text("custom_actions: [{name: DASH, delta: [2, 0]}]\n")
    editor = editor_for(write_pack())
    assert "DASH" not in become(editor, "grid", 3).pack.training.training.enabled_actions
    assert "global_actions.yaml" not in editor.document.unsaved_files
    with pytest.raises(WorldloomError, match="DASH moves, but there is no space"):
        become(editor, "aspatial", 0)


def test_edits_that_would_break_or_lose_something_are_refused(write_pack):
    editor = editor_for("village")
    with pytest.raises(WorldloomError, match="is a wall"):
        editor.drop(WELL, (2, 0))
    with pytest.raises(WorldloomError, match="too few free cells"):
        editor.reshape(SpaceShape.of_cells([2, 2]))
    with pytest.raises(WorldloomError, match="at most 1,000,000 cells"):
        editor.reshape(SpaceShape.of_cells([10**6, 10**6]))
    assert not editor.document.history.done
    with pytest.raises(WorldloomError, match="Mend its text"):
        stroke(editor_for(write_pack(substrate={"type": "grid", "grid": {"map": "..?\n...\n"}})), MapTool.WALL, (0, 0))


def edit_at_random(editor, dice):
    layout, geometry = editor.layout, editor.layout.geometry
    bounds = list(zip(geometry.low, geometry.high, strict=True))
    at, to = (tuple(dice.randint(int(low), int(high)) for low, high in bounds) for _ in range(2))
    copy = dice.choice(layout.deployed_placements)
    edits = [
        lambda: editor.drop(dice.choice([dice.choice(AFFORDANCE_PRESETS), *range(len(layout.looks))]), at),
        lambda: editor.undeploy(copy),
        lambda: become(editor, *dice.choice(list(SUBSTRATE_LABELS))),
    ]
    if geometry.axes:
        tool = dice.choice(
            [tool for tool in (MapTool.WALL, MapTool.START, MapTool.ERASE) if editor.supports_tool(tool)]
        )
        high = tuple(max(low + 2, high + dice.randint(-2, 2)) for low, high in bounds)
        edits += 2 * [lambda: stroke(editor, tool, *cells_on_line(at, to)), lambda: editor.move(copy, at)]
        edits += [lambda: editor.copy_to(copy.affordance, at), lambda: editor.toggle_pin(copy), editor.pin_all]
        edits += [lambda: editor.reshape(SpaceShape(geometry.kind, geometry.low, high))]
        edits += [lambda: editor.remove(copy)] * (len(layout.by_affordance[copy.affordance]) > 1)
    if geometry.kind == "grid":
        edits.append(lambda: editor.set_vision(dice.choice([None, 1, 3])))
    dice.choice(edits)()


def survives_random_edits(pack, monkeypatch, edits, seed=0):
    """After each, the pack compiles and reads back as the layout that was meant."""
    editor, dice, meant = editor_for(pack), random.Random(f"{seed} {read_pack(pack).name}"), []
    document, original = editor.document, editor.document.source.files
    follow = editor.sync
    monkeypatch.setattr(editor, "sync", lambda expected=None: (meant.append(expected), follow(expected)))
    for _ in range(10 * edits):
        steps, source = len(document.history.done), document.source
        if steps == edits:
            break
        with suppress(WorldloomError):
            edit_at_random(editor, dice)
        if document.source is not source:
            label = document.history.done[-1].label
            assert len(document.history.done) == steps + 1
            assert check(document.source).universe, (label, check(document.source).diagnostics[0])
            assert facts(read_layout(document.source, document.draft.pack)) == facts(meant[-1]), label
    assert len(document.history.done) == edits
    while document.history.done:
        document.undo()
    assert document.source.files == original


@pytest.mark.parametrize("name", BUNDLED_TOWNS)
def test_random_edits_of_a_bundled_town(name, monkeypatch):
    survives_random_edits(name, monkeypatch, edits=8)


def test_random_edits_of_townlets_packs(townlet, monkeypatch):
    packs = [file.parent for file in sorted(townlet.glob("configs/**/substrate.yaml")) if check(file.parent).universe]
    assert len(packs) > 8
    for pack in packs:
        survives_random_edits(pack, monkeypatch, edits=2)


@pytest.mark.parametrize("name", ["tower", "foraging", "economy"])
def test_a_town_compiles_on_every_substrate(name):
    editor = editor_for(name)
    for kind, axes in SUBSTRATE_LABELS:
        geometry = become(editor, kind, axes).geometry
        assert (geometry.kind, geometry.axes) == (kind, axes)
        editor.document.undo()
        editor.sync()
