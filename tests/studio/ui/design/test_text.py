from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHelpEvent, QTextCursor
from PySide6.QtWidgets import QApplication, QToolTip

from worldloom_studio.theme import DARK
from worldloom_studio.ui.design.editors_panel import EditorsPanel
from worldloom_studio.ui.design.outline import OutlinePanel
from worldloom_studio.ui.design.text.completer import CompletionPopup
from worldloom_studio.ui.design.text.yaml_editor import YamlEditor
from worldloom_studio.ui.design.text_panel import TextPanel
from worldloom_studio.ui.workspace.stale_bar import StaleBar

Key, PLAIN = Qt.Key, Qt.KeyboardModifier.NoModifier
BARS = """\
# 😴 Energy
bars:
  - name: energy
  - name: food
terminal_conditions:
  - {meter: energy, operator: <, value: 0.5}
"""


def type_in(user, text):
    for character in text:
        user.qtbot.keyClick(user.window.focusWidget(), Key.Key_Return if character == "\n" else character)


def put_cursor_after(editor, words):
    editor.setFocus()
    editor.moveCursor(QTextCursor.MoveOperation.Start)
    assert editor.find(words)
    editor.moveCursor(QTextCursor.MoveOperation.Right)


def test_keys_and_names_are_completed_and_a_mistake_shows_its_hint(open_window, write_pack):
    user = open_window(write_pack(bars=BARS))
    editor = user.open_tab("Text").view.editor
    completer = editor.findChild(CompletionPopup)

    put_cursor_after(editor, "name: food")
    type_in(user, "\nbase_d")
    assert completer.isVisible()
    type_in(user, "\n0.25")
    user.press(Key.Key_End)
    type_in(user, "  - {met\nfo\n, operator: <, value: 0.1}")
    user.until(lambda: len(user.studio.workspace.checker.universe.pack.bars.terminal_conditions) == 2)
    assert "food\n    base_depletion: 0.25\n" in editor.content
    assert editor.content.endswith("\n  - {meter: food, operator: <, value: 0.1}")

    put_cursor_after(editor, "meter: foo")
    type_in(user, "l")
    user.until(lambda: "foold" in [mark.cursor.selectedText() for mark in editor.extraSelections()])
    place = editor.cursorRect().center()
    QApplication.sendEvent(editor.viewport(), QHelpEvent(QEvent.Type.ToolTip, place, editor.mapToGlobal(place)))
    assert "did you mean &quot;food&quot;" in QToolTip.text()
    QToolTip.hideText()


def test_find_goes_round_the_matches_and_replace_all_is_one_step(open_window, write_pack):
    user = open_window(write_pack(bars=BARS))

    user.press(Key.Key_F)
    view = user.panel(EditorsPanel).editor.view
    type_in(user, "energy\n")
    assert (view.find_bar.count.text(), view.editor.textCursor().selectedText()) == ("2 of 3", "energy")
    type_in(user, "\n\n")
    assert view.editor.textCursor().selectedText() == "Energy"

    user.press(Key.Key_Tab, PLAIN)
    type_in(user, r"\1 joy" + "\n")
    assert view.editor.content == BARS.replace("Energy", r"\1 joy")
    user.click("Replace all")
    assert user.panel(TextPanel).editor.content.count(r"\1 joy") == 3

    user.click("Undo")
    assert view.editor.content == BARS.replace("Energy", r"\1 joy")
    user.press(Key.Key_Escape, PLAIN)
    assert view.editor.hasFocus()
    assert not view.find_bar.isVisible()


def test_the_selection_and_the_undo_history_are_shared_with_the_visual_editors(open_window):
    user = open_window("village")
    user.press(Key.Key_1)
    document, text, outline = (
        user.studio.workspace.document,
        user.panel(TextPanel),
        user.panel(OutlinePanel).outline.list,
    )
    original = document.source

    user.click_row(outline, outline.row(*outline.findItems("Park", Qt.MatchFlag.MatchExactly)))
    assert text.editor.textCursor().block().text() == "  - name: Park"
    assert text.editor.viewport().rect().contains(text.editor.cursorRect())
    put_cursor_after(text.editor, "name: Market")
    user.until(lambda: outline.currentItem().text() == "Market")

    type_in(user, " Hall")
    user.click("Add a meter")
    assert text.editor.accessibleName() == "Text of bars.yaml"
    edited = document.source
    text.editor.setFocus()
    user.press(Key.Key_Z)
    assert document.unsaved_files == ["affordances.yaml"]
    user.press(Key.Key_Z)
    assert document.source == original
    assert "name: Market\n" in text.editor.content
    user.press(Key.Key_Y)
    user.press(Key.Key_Y)
    assert document.source == edited


def test_while_the_text_is_broken_the_editors_keep_the_last_good_state_and_say_so(open_window, write_pack):
    user = open_window(write_pack(bars=BARS))
    meters = user.open_tab("Meters")
    stale, good = user.panel(EditorsPanel).findChild(StaleBar), user.studio.workspace.document.draft.pack

    user.replace_text("bars.yaml", "bars:", "bars: [")
    user.until(stale.isVisible)

    assert stale.message.text() == "bars.yaml has an error, so this is its last good state."
    assert user.studio.workspace.document.draft.pack is good
    assert not meters.isEnabled()
    user.open_tab("Network")
    assert stale.isVisible()
    user.click("Undo")
    assert not stale.isVisible()
    assert user.open_tab("Meters").isEnabled()


def test_a_long_line_wraps_under_its_indent_and_a_selection_in_it_comes_into_view(qtbot):
    text = "# above\n" * 40 + "bars:\n    - {" + "key: value, " * 12 + "last: 1}\n" + "# below\n" * 40
    qtbot.addWidget(editor := YamlEditor(text, DARK))
    editor.resize(320, 240)
    with qtbot.waitExposed(editor):
        editor.show()
    dash, last = text.index("- {"), text.index("last")

    editor.scroll_to_span(last, last + 7)

    first, end = (editor.cursorRect(editor.cursor_over(at, at)) for at in (dash, last))
    assert editor.viewport().rect().contains(end)
    assert end.top() > first.top()
    assert editor.horizontalScrollBar().maximum() == 0
    assert editor.textCursor().block().layout().lineAt(1).x() > first.left()
    assert editor.content == text
