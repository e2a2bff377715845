import json
import sys
from dataclasses import replace

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QPushButton

from worldloom.universe import bundled_names, load, read_pack
from worldloom_studio.models.workspace.recovery import UnsavedEdits
from worldloom_studio.theme import DARK, LIGHT
from worldloom_studio.ui.design.editors_panel import EditorsPanel
from worldloom_studio.ui.design.outline import OutlinePanel
from worldloom_studio.ui.design.text_panel import TextPanel
from worldloom_studio.ui.shell import perspective_stack
from worldloom_studio.ui.shell.app import make_excepthook
from worldloom_studio.ui.shell.reports import ReportsPanel
from worldloom_studio.ui.widgets.editor_widgets import ValueField

Key, PLAIN = Qt.Key, Qt.KeyboardModifier.NoModifier
BARS = "bars:\n  - {name: energy, base_depletion: 0.25}\n"


def drop(window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPointF(300, 20), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, PLAIN)
        QApplication.sendEvent(window, event)


def find(user, words):
    user.press(Key.Key_K)
    user.qtbot.keyClicks(user.window.focusWidget(), words)
    user.press(Key.Key_Return, PLAIN)


def test_the_welcome_page_leads_to_the_gallery_a_new_universe_and_back_to_it(open_window, tmp_path):
    user = open_window("village")
    user.press(Key.Key_0)
    welcome = user.window.pages.welcome
    assert sorted(welcome.cards) == bundled_names()
    user.until(lambda: all(card.scene for card in welcome.cards.values()))

    user.click("New empty universe")
    assert user.window.area.perspective.name == "Design"
    assert user.studio.workspace.checker.problems == []
    user.answers.path = tmp_path / "mine"
    user.press(Key.Key_S)
    assert read_pack(tmp_path / "mine").files == user.studio.workspace.document.source.files

    user.click("Welcome page")
    user.click("first_steps")
    assert (user.studio.workspace.document.source.name, user.window.pages.welcome) == ("first_steps", None)
    user.click("Welcome page")
    user.click_row(welcome.packs.list, 0)
    assert user.studio.workspace.document.source.folder == tmp_path / "mine"


def test_a_pack_is_zipped_as_it_stands_and_opened_by_a_drop(open_window, write_pack, tmp_path):
    pack = write_pack(bars=BARS)
    user = open_window(pack)
    user.replace_text("bars.yaml", "0.25", "0.5")
    user.answers.path = tmp_path / "pack.zip"
    user.choose("File", "Zip the pack")

    drop(user.window, tmp_path / "absent")
    user.until(lambda: "no pack" in user.notice())
    assert user.answers.asked_about == []
    drop(user.window, tmp_path / "pack.zip")
    user.until(lambda: user.studio.workspace.document.source.folder == tmp_path / "pack-2")
    assert "0.5" in user.panel(TextPanel).editor.content
    drop(user.window, pack)
    user.until(lambda: user.studio.workspace.document.source.folder == pack)
    assert user.panel(TextPanel).editor.content == BARS


def test_edits_come_back_after_a_crash_and_a_change_on_both_sides_is_asked_about(open_window, write_pack, tmp_path):
    pack, settings = write_pack(bars=BARS), tmp_path / "settings"
    crashing = open_window(pack, settings)
    crashing.replace_text("bars.yaml", "0.25", "0.5")
    crashing.until(lambda: kept(settings) == [BARS.replace("0.25", "0.5")])
    crashing.window.hide()
    crashing.studio.workspace.recovery.close()
    crashing.studio.workspace.recovery = None
    (pack / "bars.yaml").write_text(BARS + "# theirs")

    user = open_window("village", settings)
    question = user.window.question_bar
    assert "unsaved edits to pack: bars.yaml" in question.message.text()
    user.click("Restore")
    assert user.panel(TextPanel).editor.content == BARS.replace("0.25", "0.5")
    user.until(lambda: question.isVisible() and "Another program changed bars.yaml" in question.message.text())
    user.click("Keep mine")
    user.press(Key.Key_S)
    assert (pack / "bars.yaml").read_text() == BARS.replace("0.25", "0.5")

    (pack / "bars.yaml").write_text(BARS)
    assert "Reloaded" in user.notice()
    assert user.panel(TextPanel).editor.content == BARS
    assert user.window.close()
    assert kept(settings) == []


def kept(settings):
    copies = (UnsavedEdits.model_validate_json(path.read_bytes()) for path in settings.glob("recovery/*.json"))
    return [copy.edited.files["bars.yaml"].decode() for copy in copies]


def test_the_theme_the_perspective_the_layout_and_the_size_are_remembered_until_reset(open_window, tmp_path):
    first = open_window("village", tmp_path)
    first.press(Key.Key_1)
    area, outline = first.window.area, first.panel(OutlinePanel)
    designed, grip = outline.width(), QPoint(outline.geometry().right() + 4, 200)
    first.qtbot.mousePress(area, Qt.MouseButton.LeftButton, pos=grip)
    first.qtbot.mouseMove(area, grip + QPoint(90, 0))
    first.until(lambda: outline.width() > designed + 70)
    first.qtbot.mouseRelease(area, Qt.MouseButton.LeftButton, pos=grip + QPoint(90, 0))
    first.click("Switch theme")
    first.window.resize(1100, 680)
    assert first.window.close()

    user = open_window("village", tmp_path, size=None)

    assert (user.studio.workspace.theme, user.window.area.perspective.name, user.window.height()) == (
        LIGHT,
        "Design",
        680,
    )
    assert user.panel(OutlinePanel).width() > designed + 10
    user.choose("More", "Reset every layout")
    assert (user.studio.workspace.theme, user.window.pages.custom_layouts) == (DARK, {})
    assert user.window.height() != 680


def test_nonsense_in_the_settings_is_passed_over_and_four_perspectives_fit(open_window, tmp_path, monkeypatch):
    design, train = perspective_stack.PERSPECTIVES[:2]
    others = (replace(train, name=name, columns=train.columns[:1]) for name in ("Inspect", "Record"))
    monkeypatch.setattr(perspective_stack, "PERSPECTIVES", (design, train, *others))
    layout = {"panels": [kind.__name__ for column in train.columns for kind in column.heights], "state": "AAAA"}
    nonsense = {"theme": "pink", "geometry": "AAAA", "perspective": "Gone", "recent_packs": ["x" * 5000, "\0"]}
    (tmp_path / "preferences.json").write_text(json.dumps(nonsense | {"layouts": {"Train": layout}}))

    user = open_window("village", tmp_path)

    assert (user.studio.workspace.theme, user.window.area.perspective.name, user.window.pages.custom_layouts) == (
        DARK,
        "Train",
        {},
    )
    bar = user.window.top_bar
    user.until(lambda: bar.layout().minimumSize().width() <= bar.width() < 1100)
    assert sum(button.property("tone") == "switch" for button in bar.findChildren(QPushButton)) == 4
    user.press(Key.Key_0)
    assert user.window.pages.welcome.packs.list.count() == 0


def test_the_palette_reaches_commands_tabs_entries_and_files_and_the_shortcuts_are_listed(open_window):
    user = open_window("village")
    document, palette = user.studio.workspace.document, user.window.command_palette

    find(user, "meters")
    assert user.panel(EditorsPanel).editor.title == "Meters"
    find(user, "tavern")
    assert document.draft.pack.affordances.affordances[document.selection[2]].name == "Tavern"
    find(user, "substrate.y")
    assert user.panel(EditorsPanel).editor.view.editor.accessibleName() == "Text of substrate.yaml"
    find(user, "the log")
    assert user.panel(ReportsPanel).log.isVisible()
    assert "Opened village" in user.panel(ReportsPanel).log.toPlainText()
    find(user, "zzzz")
    assert palette.isVisible()
    user.press(Key.Key_Escape, PLAIN)
    assert not palette.isVisible()

    user.press(Key.Key_F1, PLAIN)
    listed = user.window.shortcuts_dialog.list
    assert listed.findItems("Design perspective", Qt.MatchFlag.MatchExactly)
    assert listed.findItems("On the map: ", Qt.MatchFlag.MatchStartsWith)
    assert listed.findItems("In Play: ", Qt.MatchFlag.MatchStartsWith)
    assert all(listed.item(row).data(Qt.ItemDataRole.AccessibleDescriptionRole) for row in range(listed.count()))
    keys = [each.toString() for command in user.window.actions() for each in command.shortcuts()]
    assert len(keys) == len(set(keys))
    user.window.shortcuts_dialog.close()


def test_a_panel_that_fails_is_reported_once_and_the_edits_can_still_be_saved(open_window, write_pack, monkeypatch):
    pack = write_pack(bars=BARS)
    user = open_window(pack)
    user.replace_text("bars.yaml", "0.25", "0.5")
    reports = user.panel(ReportsPanel)

    with monkeypatch.context() as patch:
        patch.setattr(sys, "excepthook", make_excepthook(user.studio.workspace))
        patch.setattr(user.panel(OutlinePanel), "refresh", lambda: 1 / 0)
        assert "Your edits are kept" in user.notice()
        user.click("Copy details")
        user.press(Key.Key_S)

    assert "Traceback" in QApplication.clipboard().text()
    assert reports.log.toPlainText().count("Something went wrong") == 1
    assert "0.5" in (pack / "bars.yaml").read_text()


def test_a_value_that_is_still_being_typed_is_saved_and_asked_about(open_window, write_pack):
    pack = write_pack(bars=BARS)
    user = open_window(pack)
    fields = user.open_tab("Curriculum").findChildren(ValueField)
    field = next(field for field in fields if field.isVisible() and field.accessibleName() == "Lifespan")
    field.setFocus()
    user.press(Key.Key_A)
    user.qtbot.keyClicks(field, "32")
    user.until(user.window.commands.files.save.isEnabled)

    user.press(Key.Key_S)
    assert load(pack).lifespan == 32

    user.qtbot.keyClicks(user.window.focusWidget(), "1")
    user.answers.decision = "save"
    user.window.close()
    assert load(pack).lifespan == 321
