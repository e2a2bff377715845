import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QLabel

from editor_drivers import LEFT, PLAIN, InspectorDriver, Key
from worldloom.universe import editing
from worldloom_studio.ui.design.editors_panel import EditorsPanel
from worldloom_studio.ui.design.text_panel import TextPanel
from worldloom_studio.ui.shell.reports import ReportsPanel
from worldloom_studio.ui.train.curves import CurvesPanel

pytestmark = pytest.mark.usefixtures("planner")

DEPLETION = ("bars", "bars", 0, "base_depletion")
SHORT = {"curriculum": {"max_steps_per_episode": 40}}
ROAMING = {"affordances": [{"name": "Bed", "effect_pipeline": {"on_start": [{"meter": "energy", "amount": 0.5}]}}]}


def examined(user):
    doctor = user.studio.doctor
    user.press(Key.Key_F7, PLAIN)
    user.until(lambda: doctor.diagnosis and doctor.diagnosis.is_final and not doctor.is_stale)
    user.window.refresh()
    return user.panel(ReportsPanel).doctor


def right_click(user, widget, place, entry):
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, widget.mapToGlobal(place))
    QApplication.sendEvent(widget, event)
    click_entry(user, QApplication.activePopupWidget(), entry)


def click_entry(user, menu, text):
    action = next(action for action in menu.actions() if action.text() == text)
    user.qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())


def test_a_finding_leads_to_its_place_and_to_its_episode(open_window):
    user = open_window("loophole", examining=True)
    reports, (finding,) = examined(user), user.studio.doctor.diagnosis.findings
    assert user.panel(ReportsPanel).tabs.tabText(0) == "Doctor (1)"
    assert reports.findings.cards.widgets[0].code.text() == "reward-hack"

    user.click(f"Go to drive_as_code.yaml:{finding.line}")
    assert user.studio.workspace.document.selection == finding.path
    assert user.panel(TextPanel).editor.textCursor().blockNumber() + 1 == finding.line

    user.click("Watch", within=reports.findings)
    watch = user.panel(EditorsPanel).editor
    user.click("Pause the agent")
    scrubber = watch.playback_view.scrubber
    user.qtbot.mouseClick(scrubber, LEFT, pos=QPoint(scrubber.width() - 1, 10))
    user.until(lambda: watch.playback_view.view.frame.scene.step == len(finding.example.actions))
    assert watch.caption.text() == finding.example.caption

    user.click("Stop watching")
    assert user.panel(EditorsPanel).editor.title == "Map"


def test_a_remedy_is_one_step_to_undo_and_waits_while_the_text_differs(open_window):
    user = open_window("signpost")
    user.press(Key.Key_F7)
    examined(user)
    document, before = user.studio.workspace.document, user.studio.workspace.document.source
    remedy = user.studio.doctor.diagnosis.findings[0].remedy
    user.click("Read the findings large")
    large = user.panel(EditorsPanel).editor.findings
    button = large.cards.widgets[0].remedy_button

    user.qtbot.mouseClick(button, LEFT)
    assert document.source.files == remedy.source.files
    user.until(lambda: not button.isEnabled())
    assert user.panel(ReportsPanel).doctor.toolbar.status_label.text() == "Stale: the text has changed"

    user.press(Key.Key_Z)
    assert document.source.files == before.files
    user.until(button.isEnabled)


def test_a_score_can_be_watched_and_the_planner_plays_another_episode(open_window, write_pack):
    user = open_window(write_pack(training=SHORT, affordances=ROAMING), examining=True)
    screening = user.studio.doctor.episode_player

    user.qtbot.mouseClick(examined(user).scores.rows["planner"], LEFT)
    user.until(lambda: screening.scene_buffer)
    first = screening.scene_buffer
    user.click("Another episode")

    user.until(lambda: screening.scene_buffer is not first)
    assert screening.scene_buffer.last_step == 40


def test_the_curves_of_a_reopened_run_show_the_three_players(open_window, trained):
    user = open_window(trained("ppo").path, examining=True)
    plot = user.panel(CurvesPanel).plot

    user.until(lambda: len(plot.chart.reference_lines) == 4)

    levels = {name.split()[0]: level for name, level in plot.chart.reference_lines.items()}
    assert max(levels["random"], levels["always"]) < levels["planner"] <= levels["lifespan"]


def test_a_number_is_found_swept_read_and_set(open_window, write_pack):
    user = open_window(write_pack(training=SHORT))
    tab, balance = user.open_tab("Balance"), user.studio.doctor.balance
    user.click("Number to balance")
    user.qtbot.keyClicks(tab.number_popup.search, "energy base_depl\r")
    for end, text in ((tab.low, "-1"), (tab.high, "1\r")):
        end.selectAll()
        user.qtbot.keyClicks(end, text)
    user.until(lambda: not balance.is_running and len(tab.plot.points) == len(balance.sweep.values))

    survival = {point.value: point.scores["planner"].survival.mean for point in tab.plot.points if point.scores}
    assert survival[1] < survival[0.0625] == 40
    user.qtbot.mouseClick(tab.plot, LEFT, pos=tab.plot.to_pixels(0.25, 20).toPoint())
    assert tab.plot.accessibleDescription().startswith("At 0.25\nplanner")
    click_entry(user, tab.value_menu, "Set base_depletion to 0.25")

    user.until(lambda: tab.plot.current_value == 0.25)
    user.studio.workspace.document.undo()
    assert editing.raw_value(user.studio.workspace.document.source, DEPLETION) == "0.0625"


def test_a_right_click_in_a_form_or_the_text_balances_that_number(open_window):
    user = open_window("village")
    balance = user.studio.doctor.balance
    line = InspectorDriver(user, DEPLETION).control("Base depletion")

    right_click(user, line, QPoint(5, 5), "Balance this number")
    assert (user.panel(EditorsPanel).editor.title, balance.sweep.number.path) == ("Balance", DEPLETION)
    user.click("Cancel", within=user.panel(EditorsPanel))
    user.until(lambda: user.panel(EditorsPanel).editor.status_label.text().startswith("Stopped after"))

    editor = user.panel(TextPanel).editor
    start, end = editing.locate(user.studio.workspace.document.source, other := ("bars", "bars", 1, "base_depletion"))
    editor.select_span(start, end - 1)
    right_click(user, editor.viewport(), editor.cursorRect().center(), "Balance this number")
    assert balance.sweep.number.path == other


def test_a_gymnasium_environment_is_told_what_the_doctor_is_for(open_window):
    user = open_window("gym:CartPole-v1", examining=True)
    user.press(Key.Key_F7, PLAIN)

    said = [label.text() for label in user.panel(ReportsPanel).doctor.findChildren(QLabel) if label.isVisible()]

    assert "this pack is a Gymnasium environment" in said[0]
    assert not user.window.commands.doctor.examine.isEnabled()
