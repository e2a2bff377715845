from PySide6.QtCore import Qt

from worldloom_studio.ui.design.text_panel import TextPanel
from worldloom_studio.ui.shell.reports import ReportsPanel

BARS = "bars:\n  - {name: energy, base_depletion: 0.0625}\n"
BROKEN = "affordances:\n  - {name: Bed, icon: 😴, costs_per_tick: [{meter: enrgy, amount: 0.1}]}\n"


def type_at_end(user, text):
    editor = user.panel(TextPanel).editor
    editor.setFocus()
    user.press(Qt.Key.Key_End)
    user.qtbot.keyClicks(editor, text)


def edited(open_window, reference):
    user = open_window(reference)
    user.click("Design")
    type_at_end(user, "# mine")
    return user


def test_a_broken_pack_opens_in_design_and_a_click_goes_to_the_problem(open_window, write_pack):
    user = open_window(write_pack(affordances=BROKEN))
    assert user.window.area.perspective.name == "Design"
    user.choose("File:", "bars.yaml")
    assert user.panel(TextPanel).editor.accessibleName() == "Text of bars.yaml"

    user.click_row(user.panel(ReportsPanel).problems.list, 0)

    editor = user.panel(TextPanel).editor
    assert editor.hasFocus()
    marks = editor.extraSelections()
    assert [mark.cursor.selectedText() for mark in marks[1:]] == ["enrgy"]
    assert editor.textCursor().position() == marks[1].cursor.selectionStart()


def test_problems_and_the_status_bar_follow_the_typing(open_window, write_pack):
    user = open_window(write_pack(bars=BARS))
    user.press(Qt.Key.Key_1)
    problems = user.panel(ReportsPanel).problems.list

    type_at_end(user, "  - {name: joy")
    user.until(lambda: user.studio.workspace.checker.report.universe is None and problems.isVisible())
    assert "bars.yaml" in problems.item(0).text()
    assert "1 meter" in user.window.status_bar.message.text()
    type_at_end(user, "}")

    user.until(lambda: "2 meters" in user.window.status_bar.message.text())


def test_train_on_broken_text_turns_to_the_problem(open_window, write_pack, runs):
    user = open_window(write_pack(affordances=BROKEN))
    user.press(Qt.Key.Key_2)

    user.click("Train", user.window.top_bar)

    assert "has errors" in user.notice()
    assert user.panel(TextPanel).editor.content == BROKEN
    assert not runs.exists()


def test_the_save_shortcut_writes_only_what_was_typed(open_window, write_pack):
    original = "# no\u00a0break\r\n" + BARS.replace("\n", "\r\n")
    pack = write_pack(bars=original)
    user = edited(open_window, pack)
    user.until(user.window.isWindowModified)

    user.press(Qt.Key.Key_S)

    assert (pack / "bars.yaml").read_bytes() == (original + "# mine").encode()
    assert not user.window.isWindowModified()


def test_a_bundled_universe_is_saved_as_a_copy(open_window, tmp_path):
    user = edited(open_window, "village")
    user.answers.path = tmp_path / "mine"

    user.click("Save a copy")

    assert (tmp_path / "mine" / "bars.yaml").read_text(encoding="utf-8").endswith("# mine")
    assert user.window.windowTitle().startswith("mine")


def test_closing_with_unsaved_edits_asks(open_window, write_pack):
    pack = write_pack(bars=BARS)
    user = edited(open_window, pack)

    user.answers.decision = "cancel"
    assert not user.window.close()
    user.answers.decision = "save"
    assert user.window.close()

    assert user.answers.asked_about == [["bars.yaml"], ["bars.yaml"]]
    assert (pack / "bars.yaml").read_text() == BARS + "# mine"


def test_a_failed_save_keeps_the_window_and_the_edits(open_window, write_pack, tmp_path):
    user = edited(open_window, write_pack(bars=BARS))
    (tmp_path / "pack").rename(tmp_path / "moved")
    user.answers.decision = "save"

    assert not user.window.close()

    assert "Cannot save" in user.notice()
    assert user.panel(TextPanel).editor.content.endswith("# mine")


def test_opening_another_pack_asks_first(open_window, write_pack):
    user = edited(open_window, write_pack(bars=BARS))

    user.answers.decision = "cancel"
    user.choose("File", "Open a bundled", "village")
    assert user.studio.workspace.document.source.name == "pack"
    user.answers.decision = "discard"
    user.choose("File", "Open a bundled", "village")

    assert "# mine" not in user.panel(TextPanel).editor.content
    assert user.studio.workspace.document.source.name == "village"


def test_an_optional_file_can_be_added(open_window, write_pack):
    pack = write_pack()
    user = open_window(pack)
    user.click("Design")

    user.choose("File:", "Add cascades.yaml")
    assert user.button("File: cascades.yaml")
    user.click("Save")

    assert "cascades: []" in (pack / "cascades.yaml").read_text()


def test_typing_is_undone_from_another_file(open_window, write_pack):
    user = edited(open_window, write_pack(bars=BARS))
    user.choose("File:", "affordances.yaml")

    user.qtbot.keyClick(user.panel(TextPanel).editor, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)

    assert user.studio.workspace.document.unsaved_files == []
