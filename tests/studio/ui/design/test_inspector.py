"""The Inspector, worked with the mouse and the keyboard."""

import pytest
from PySide6.QtCore import Qt

from editor_drivers import InspectorDriver
from worldloom.universe import read_pack
from worldloom_studio.models.forms.rows import ControlKind
from worldloom_studio.models.workspace.document import Document
from worldloom_studio.models.workspace.templates import empty_universe
from worldloom_studio.ui.design.editors_panel import EditorsPanel
from worldloom_studio.ui.design.text_panel import TextPanel
from worldloom_studio.ui.forms import SchemaForm

BED = ("affordances", "affordances", 0)
LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


@pytest.fixture
def village(open_window):
    return InspectorDriver(open_window("village"), BED)


def test_sliders_and_the_hours_bar_follow_drags_and_keys(village):
    document, track = village.document, village.control("Each step: energy")
    village.drag(track, track.x_of(0.12) + 3)
    assert not document.history.done
    village.user.until(lambda: "amount: 0.12" in village.user.panel(TextPanel).editor.textCursor().block().text())

    village.drag(track, *map(track.x_of, (0.12, 0.3, 0.6, 2)))
    assert (village.bed.effect_pipeline.per_tick[0].amount, len(document.history.done)) == (1, 1)
    assert track.hasFocus()
    village.user.press(Qt.Key.Key_Left, PLAIN)
    assert village.bed.effect_pipeline.per_tick[0].amount == 0.99
    village.type("Each step: energy, as a number", "1e-4")
    assert village.bed.effect_pipeline.per_tick[0].amount == 0.0001

    bar = village.control("Open")
    village.drag(bar, *(bar.cell_rect(hour).center().x() for hour in (22, 12, 5)))
    assert (village.bed.operating_hours, bar.accessibleName()) == ((22, 6), "Open: 22:00 to 06:00")
    village.user.press(Qt.Key.Key_Right, PLAIN)
    for _ in range(2):
        village.user.press(Qt.Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    assert village.bed.operating_hours == (0, 7)


@pytest.mark.parametrize("title", ["Reward", "Network"])
def test_tab_passes_through_forms_and_sliders_and_comes_round_again(village, title):
    window = village.user.window
    village.user.open_tab(title)
    village.control("Name").setFocus()

    def tour(*, forward):
        stops = []
        while (stop := window.focusWidget()) not in stops:
            stops.append(stop)
            window.focusNextPrevChild(forward)
        assert stop is stops[0]
        return stops[1:]

    stops = tour(forward=True)
    assert any(village.user.panel(EditorsPanel).editor.isAncestorOf(stop) for stop in stops)
    assert tour(forward=False) == stops[::-1]


def test_a_long_number_is_shown_whole(village):
    box = village.type("Each step: energy, as a number", "0.05625")

    assert box.fontMetrics().horizontalAdvance(box.text()) + 8 < box.width()


def test_a_refusal_and_a_problem_show_beside_their_fields(village):
    box, line = village.type("Takes", "many"), village.panel.form.row_widget_at((*BED, "duration_ticks"))
    assert (box.text(), village.bed.duration_ticks) == ("many", 4)
    assert "must be a whole number" in line.problem.text()
    village.qtbot.keyClick(box, Qt.Key.Key_Escape)
    assert (box.text(), line.problem.isVisible()) == ("4 steps", False)

    village.type("Takes", "0 steps")
    village.user.until(line.problem.isVisible)
    assert "never" in line.problem.text()
    assert box.hasFocus()

    village.document.set_text("affordances.yaml", "affordances: [")
    village.select(BED)
    assert (village.panel.name_label.text(), village.panel.form.isEnabled()) == ("Bed", False)


def test_a_new_affordance_is_set_up_without_typing_yaml(open_window):
    inspecting = InspectorDriver(user := open_window(empty_universe()), ())
    panel, qtbot = inspecting.panel, inspecting.qtbot
    user.click("Affordances", panel)
    user.click("Add to Affordances", panel)
    assert (panel.name_label.text(), user.window.focusWidget()) == ("Bed", inspecting.control("Name"))

    inspecting.type("Name", "<b>Cot")
    user.click("Turn the clock on", panel)
    user.choose("Add to Costs each step", "energy")
    assert user.window.focusWidget().accessibleName() == "Costs each step: energy"
    user.choose("Add to Capabilities", "Cooldown")
    user.choose("Add to Capabilities", "Probabilistic")
    user.click("Move Capabilities: Probabilistic up", panel)
    user.click("Remove At the start: energy", panel)
    for name, typed in (("Icon", "campfire"), ("Color", "#102030")):
        user.click(name, panel)
        search = inspecting.control(name).popup.search
        qtbot.keyClicks(search, typed)
        qtbot.keyClick(search, Qt.Key.Key_Return)

    assert inspecting.bed.model_dump(exclude_unset=True) == {
        "name": "<b>Cot",
        "icon": "campfire",
        "color": "#102030",
        "costs_per_tick": [{"meter": "energy", "amount": 0.1}],
        "capabilities": [
            {"type": "probabilistic", "success_probability": 0.5},
            {"type": "cooldown", "cooldown_ticks": 10},
        ],
    }
    assert inspecting.document.draft.pack.clock


def test_tab_goes_through_a_form_in_order_and_more_opens_for_what_is_selected(village):
    village.select(("bars", "bars", 0, "tier"))
    assert village.control("Tier").isVisible()
    village.control("Name").setFocus()
    names = []
    for _ in range(5):
        village.user.press(Qt.Key.Key_Tab, PLAIN)
        names.append(village.user.window.focusWidget().accessibleName().split(":")[0])
    assert names == ["Icon", "Color", "Initial", "Initial, as a number", "Reset Initial"]
    assert village.document.selection == ("bars", "bars", 0, "initial")
    village.user.press(Qt.Key.Key_Space, PLAIN)
    assert village.control("Initial, as a number").text() == "1"


def test_every_entry_of_several_packs_has_a_form_whose_controls_are_named(village, monkeypatch):
    form = SchemaForm(village.user.window.studio.workspace, village.user.window.commands.edits, ())
    village.qtbot.addWidget(form)
    for reference in ("economy", "foraging", "gym:CartPole-v1"):
        monkeypatch.setattr(village.user.studio.workspace, "document", document := Document(read_pack(reference)))
        waiting = [()]
        while waiting:
            form.set_path(waiting.pop())
            form.refresh()
            assert form.row_widgets
            assert all(
                stop.accessibleName() for line in form.row_widgets for stop in line.tab_stops if not stop.isHidden()
            )
            waiting += [line.row.path for line in form.row_widgets if line.row.control is ControlKind.LINK]
        assert not document.history.done
    monkeypatch.undo()
