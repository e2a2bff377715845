import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QLineEdit, QWidget

from worldloom_studio.theme import DARK
from worldloom_studio.ui.design.text.yaml_editor import YamlEditor
from worldloom_studio.ui.widgets.controls import vbox

KINDS = {DARK.accent: "key", DARK.good: "string", DARK.warning: "literal", DARK.muted: "quiet"}


@pytest.fixture
def editor_of(qtbot):
    def make(content):
        qtbot.addWidget(editor := YamlEditor(content, DARK))
        editor.moveCursor(QTextCursor.MoveOperation.End)
        return editor

    return make


def colored(editor, line):
    block = editor.document().findBlockByNumber(line)
    units = block.text().encode("utf-16-le")
    return [
        (KINDS[span.format.foreground().color().name()], units[2 * span.start :][: 2 * span.length].decode("utf-16-le"))
        for span in block.layout().formats()
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a: 1e-4  # b: 2", [("key", "a"), ("literal", "1e-4"), ("quiet", "# b: 2")]),
        ('icon: "😴 #1" # z', [("key", "icon"), ("string", '"😴 #1"'), ("quiet", "# z")]),
        ("note: it's 3 o'clock - late", [("key", "note")]),
        ("- on: true", [("quiet", "-"), ("key", "on"), ("literal", "true")]),
    ],
)
def test_highlighting(editor_of, text, expected):
    assert colored(editor_of(text), 0) == expected


def test_a_drawn_map_is_not_mistaken_for_comments(editor_of):
    editor = editor_of("grid:\n  map: |\n    ##..\n  legend: x")

    assert colored(editor, 2) == [("string", "    ##..")]
    assert colored(editor, 3) == [("key", "legend")]


def test_return_keeps_the_indent_and_tab_types_spaces(editor_of, qtbot):
    editor = editor_of("a:\n  b:")

    qtbot.keyClick(editor, Qt.Key.Key_Return)
    qtbot.keyClick(editor, Qt.Key.Key_Tab)

    assert editor.content == "a:\n  b:\n    "


@pytest.mark.parametrize(("line", "indent"), [("  - name: Bed", 4), ("  - {name: Bed}", 2), ("  - Bed", 2)])
def test_return_goes_on_within_a_mapping_that_a_dash_began(editor_of, qtbot, line, indent):
    editor = editor_of(line)

    qtbot.keyClick(editor, Qt.Key.Key_Return)

    assert editor.content == line + "\n" + " " * indent


@pytest.mark.parametrize("control", [Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.MetaModifier])
def test_control_and_tab_leave_the_text_as_it_is_and_move_on(qtbot, control):
    qtbot.addWidget(page := QWidget())
    editor, following = YamlEditor("a: 1", DARK), QLineEdit()
    page.setLayout(vbox(editor, following))
    page.show()
    editor.setFocus()

    qtbot.keyClick(editor, Qt.Key.Key_Tab, control)

    assert (editor.content, page.focusWidget()) == ("a: 1", following)


def test_tab_shifts_the_selected_lines(editor_of, qtbot):
    editor = editor_of("a: 1\n b: 2\n")
    editor.selectAll()

    qtbot.keyClick(editor, Qt.Key.Key_Tab)
    assert editor.content == "  a: 1\n   b: 2\n"
    for _ in range(2):
        qtbot.keyClick(editor, Qt.Key.Key_Backtab)
    assert editor.content == "a: 1\nb: 2\n"
