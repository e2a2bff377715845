"""The example plug-ins in the window, and what becomes of a painter or an editor that fails."""

import shutil
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from PySide6.QtCore import Qt

from worldloom import WorldloomError, plugins
from worldloom.extend import Scene
from worldloom.universe import kinds
from worldloom_studio.extend import Editor, Frame, WorldPainter, WorldView
from worldloom_studio.render import render_array
from worldloom_studio.render.video import export_video
from worldloom_studio.ui.design.editors_panel import EditorsPanel
from worldloom_studio.ui.design.outline import OutlinePanel

EXAMPLES = Path(__file__).parents[4] / "examples"
LEFT, BARE = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


@pytest.fixture
def example(monkeypatch, tmp_path):
    """Register an example's kind, with any of its fields replaced, and return a copy of its pack."""

    def register(name, **changes):
        monkeypatch.syspath_prepend(EXAMPLES / f"worldloom-{name}")
        module = import_module(f"worldloom_{name}.pack")
        monkeypatch.setattr(module, name.upper(), kind := replace(getattr(module, name.upper()), **changes))
        entry_point = EntryPoint(kind.required[0], f"{module.__name__}:{name.upper()}", "worldloom.kinds")
        monkeypatch.setitem(plugins.installed_plugins("kinds"), entry_point.name, entry_point)
        kinds.load_kind.cache_clear()
        return shutil.copytree(EXAMPLES / f"worldloom-{name}" / name, tmp_path / name)

    yield register
    kinds.load_kind.cache_clear()


def tabs_of(user):
    tabs = user.panel(EditorsPanel).tabs
    return [tabs.tabText(index) for index in range(tabs.count()) if tabs.isTabVisible(index)]


def open_match(user):
    user.press(Qt.Key.Key_1)
    user.click("Play")
    editor = user.panel(EditorsPanel).editor
    user.until(lambda: editor.match)
    editor.view.repaint()
    return editor


def click_stone(user, view, action):
    cell = view.renderer.world_painter.inner.cells[action]
    user.qtbot.mouseClick(view, LEFT, pos=view.renderer.from_local(cell.center()).toPoint())


def test_a_kinds_editor_changes_the_text_with_undo(open_window, example):
    user = open_window(example("nim"))
    editor, document = user.open_tab("Heaps"), user.studio.workspace.document
    assert tabs_of(user) == ["Heaps", "Reward", "Curriculum", "Network", "Text"]

    user.qtbot.mouseClick(editor.button, LEFT)
    user.until(lambda: "second player" in editor.verdict.text())
    assert "heaps: [3, 4, 5, 2]" in document.content("nim.yaml")

    user.press(Qt.Key.Key_Z)
    user.until(lambda: editor.view.frame.scene.stage.heaps == (3, 4, 5))


def test_a_plug_ins_game_is_won_with_the_mouse_and_lost_with_the_keys(open_window, example):
    pack = example("nim")
    (pack / "nim.yaml").write_text("heaps: [1, 2]")
    user = open_window(pack)
    editor = open_match(user)

    click_stone(user, editor.view, 2)
    assert sum(editor.match.scene.stage.heaps) == 1
    click_stone(user, editor.view, editor.match.legal_moves[0])
    assert editor.headline.text() == "You won"

    user.choose("First move", "Theirs")
    assert editor.match.scene.stage.heaps == (1, 1)
    editor.view.setFocus()
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Return):
        user.press(key, BARE)
    assert editor.headline.text() == "You lost"


def test_a_kind_with_no_editors_gets_a_form_for_its_file(open_window, example):
    user = open_window("village")
    user.open_tab("Meters")
    user.window.commands.files.try_open(example("tightrope"))
    user.until(lambda: tabs_of(user) == ["Rope", "Reward", "Curriculum", "Network", "Text"])

    form = user.open_tab("Rope").form
    assert {("rope", "wind"), ("rope", "lifespan")} <= {row.path for row in form.model.rows()}


class MoodyEditor(Editor):
    title = "Moody"

    def show_pack(self, pack):
        self.share = 1 / (pack.nim.heaps[0] - 3)


def first_heap_keys(universe, axes):
    return {0: "Q"}


def test_a_kind_names_its_outline_and_its_keys(open_window, example):
    hooks = {"outline": "worldloom_nim.editor:HeapsEditor", "action_keys": f"{__name__}:first_heap_keys"}
    user = open_window(example("nim", studio_hooks=hooks))
    editor = open_match(user)
    assert "first player" in user.panel(OutlinePanel).outline.verdict.text()

    editor.view.setFocus()
    user.press(Qt.Key.Key_Q, BARE)
    assert editor.match.scene.action == "A1"

    with pytest.raises(ValueError, match='no studio hook "key"'):
        replace(user.studio.workspace.document.source.kind, studio_hooks={"key": ""})


def test_an_editor_that_fails_leaves_a_message_until_the_pack_suits_it(open_window, example):
    editors = ("worldloom_nim.missing:Lost", "worldloom_nim.pack:Nim", f"{__name__}:MoodyEditor")
    user = open_window(example("nim", editors=editors, studio_hooks={"action_keys": "worldloom_nim.pack:nothing"}))
    user.press(Qt.Key.Key_1)
    panel = user.panel(EditorsPanel)
    causes = {"Lost": "No module named", "Nim": "subclass of Editor", "Play": "nothing", "Moody": "ZeroDivisionError"}

    for title, cause in causes.items():
        panel.show_editor(title)
        user.until(lambda cause=cause: panel.stack.error_label.isVisible() and cause in panel.stack.error_label.text())

    user.studio.workspace.document.put(("nim", "heaps"), [4, 4])
    user.until(lambda: panel.editor.isVisible() and panel.editor.share == 1)


class CompiledPackEditor(Editor):
    title = "Compiled"

    def refresh(self):
        self.share = 1 / (self.workspace.checker.universe.heaps[0] - 3)


def test_an_editor_that_failed_is_tried_again_once_the_mended_pack_has_compiled(open_window, example):
    user = open_window(example("nim", editors=(f"{__name__}:CompiledPackEditor",)))
    workspace = user.studio.workspace
    editor = user.open_tab("Compiled")
    assert not editor.isVisible()

    workspace.execute(lambda: workspace.document.put(("nim", "heaps"), [4, 4]))
    user.until(lambda: workspace.checker.is_current(workspace.document.source))
    user.window.refresh()
    assert editor.isVisible()


class ClumsyPainter(WorldPainter):
    def paint(self, canvas, rect, frame):
        raise RuntimeError("spilt the paint")


@pytest.mark.parametrize(
    ("painter", "cause"),
    [
        (f"{__name__}:ClumsyPainter", "spilt the paint"),
        ("nowhere:Painter", "No module named"),
        ("builtins:object", "subclass of WorldPainter"),
        ("", "names no painter"),
    ],
)
def test_a_painter_that_fails_leaves_a_message_in_a_view_and_writes_no_video(qtbot, tmp_path, painter, cause):
    scene = Scene(dataclass(type("Stage", (), {"painter": painter}))(), (), 0, 1)
    qtbot.addWidget(view := WorldView())
    view.set_frame(Frame(scene))

    view.grab()
    assert cause in view.renderer.world_painter.error
    with pytest.raises(WorldloomError, match=cause):
        render_array(scene)
    with pytest.raises(WorldloomError, match=cause):
        list(export_video([scene, scene], tmp_path / "film.mp4", (320, 240)))
    assert not list(tmp_path.glob("*.mp4"))
