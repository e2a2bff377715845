import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QDrag
from PySide6.QtWidgets import QApplication, QLineEdit

from worldloom.universe import load
from worldloom_studio.ui.design.outline import OutlinePanel
from worldloom_studio.ui.town.outline_list import AFFORDANCE_MIME_TYPE

Key, PLAIN, LEFT = Qt.Key, Qt.KeyboardModifier.NoModifier, Qt.MouseButton.LeftButton


@pytest.fixture
def user(open_window):
    user = open_window("village")
    user.press(Key.Key_1)
    return user


def titles(user):
    return [row.title for row in user.panel(OutlinePanel).outline.list.rows if row]


def click_entry(user, title):
    view = user.panel(OutlinePanel).outline.list
    user.click_row(view, [row and row.title for row in view.rows].index(title))
    return view


def rename(user, title, name):
    view = click_entry(user, title)
    user.press(Key.Key_F2, PLAIN)
    user.qtbot.keyClicks(field := user.window.focusWidget(), name)
    assert isinstance(field, QLineEdit)
    user.press(Key.Key_Return, PLAIN)
    user.until(view.hasFocus)


def test_the_selection_follows_both_ways(user):
    document, view = user.studio.workspace.document, click_entry(user, "Tavern")
    assert document.selection == ("affordances", "affordances", 1)

    click_entry(user, "Park")
    user.press(Key.Key_Down, PLAIN)
    assert document.selection == ("bars", "bars", 0)

    document.select(("cascades", "cascades", 1, "strength"))
    user.until(lambda: view.currentItem().text() == "food → health")
    assert document.selection[-1] == "strength"


def test_each_plus_adds_an_entry_and_a_duplicate_has_its_own_name(user):
    before = titles(user)

    for name in ("Add a meter", "Add an affordance", "Add a cascade"):
        user.click(name, within=user.panel(OutlinePanel))
    click_entry(user, "Bed")
    user.press(Key.Key_D)

    assert [title for title in titles(user) if title not in before] == [
        "Well",
        "Bed2",
        "water",
        "energy → health",
        "water ≤ 0",
    ]
    assert load(user.studio.workspace.document.source)


def test_a_rename_is_one_step_and_a_taken_name_is_refused(user):
    document, original = user.studio.workspace.document, user.studio.workspace.document.source.files

    rename(user, "food", "<b>fuel")
    assert "<b>fuel → energy" in titles(user)
    assert load(document.source)
    rename(user, "Bed", "Park")
    assert "already the name" in user.notice()
    user.press(Key.Key_Z)
    assert document.source.files == original


def test_entries_are_reordered_among_their_kind_and_an_affordance_is_dragged_out(user, monkeypatch):
    def drag(title, offset):
        start = view.visualItemRect(click_entry(user, title).currentItem()).center()
        user.qtbot.mousePress(view.viewport(), LEFT, pos=start)
        user.qtbot.mouseMove(view.viewport(), start + offset)
        user.qtbot.mouseRelease(view.viewport(), LEFT, pos=start + offset)

    view, carried = user.panel(OutlinePanel).outline.list, []
    monkeypatch.setattr(QDrag, "exec", lambda drag, _: carried.append(drag.mimeData().data(AFFORDANCE_MIME_TYPE)))

    drag("Bed", QPoint(0, 300))
    user.press(Key.Key_Up, Qt.KeyboardModifier.AltModifier)
    drag("Tavern", QPoint(400, 60))

    assert titles(user)[:7] == ["Tavern", "Market", "Workshop", "Clinic", "Bed", "Park", "energy"]
    assert len(user.studio.workspace.document.history.done) == 2
    assert carried == [b"Tavern"]


def test_deleting_shows_the_uses_first_and_each_leads_to_its_place(user):
    document, card = user.studio.workspace.document, user.panel(OutlinePanel).outline.delete_confirmation
    click_entry(user, "money")
    user.press(Key.Key_Delete, PLAIN)
    assert card.list.entries[0].title == "Remove Tavern · costs per tick · money"
    user.click_row(card.list, 0)
    assert document.selection == ("affordances", "affordances", 1, "costs_per_tick", 0)
    user.press(Key.Key_Escape, PLAIN)
    assert not card.isVisible()
    assert not document.unsaved_files

    click_entry(user, "money")
    user.press(Key.Key_Delete, PLAIN)
    user.press(Key.Key_Return, PLAIN)

    assert "money" not in titles(user)
    assert len(document.history.done) == 1
    assert load(document.source)


def test_the_context_menu_deletes_at_once_what_nothing_uses(user):
    view = click_entry(user, "food → health")

    def pick():
        menu = QApplication.activePopupWidget()
        user.qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[-1]).center())

    QTimer.singleShot(0, pick)
    place = view.visualItemRect(view.currentItem()).center()
    QApplication.sendEvent(view.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, place))

    user.until(lambda: "food → health" not in titles(user))


def test_an_entry_with_a_problem_is_marked(user):
    user.studio.workspace.document.put(("cascades", "cascades", 0, "target"), "enrgy")

    user.until(lambda: ("cascades", "cascades", 0) in user.panel(OutlinePanel).outline.list.problems)


def test_an_environment_has_no_outline_and_says_so(open_window):
    user = open_window("gym:CartPole-v1")
    user.press(Key.Key_1)

    assert not user.buttons("Add a meter")
    assert not user.buttons("Add a meter")
