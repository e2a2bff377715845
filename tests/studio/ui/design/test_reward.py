import threading

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QCheckBox

from worldloom_studio.models.design.reward import preview
from worldloom_studio.models.workspace.templates import empty_universe

Key, LEFT_BUTTON = Qt.Key, Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier


def measured(user, tab):
    """The plots' reading, once it is of the pack as it stands."""
    user.until(lambda: not tab.plots.model.is_busy and tab.plots.model.preview)
    return tab.plots.model.preview


def reward(user):
    return user.studio.workspace.document.draft.pack.reward


def over(widget, value):
    return QPoint(round(widget.x_of(value)), 12)


def test_a_reward_is_built_from_menus_and_the_plots_follow_a_drag(open_window, qtbot, monkeypatch):
    threads, real = set(), preview.sample_episode
    monkeypatch.setattr(
        preview, "sample_episode", lambda *given: threads.add(threading.current_thread()) or real(*given)
    )
    user = open_window(empty_universe())
    tab, document = user.open_tab("Reward"), user.studio.workspace.document
    user.choose("Formula", "Sum of meters")
    user.choose("Add a term", "Keep a meter up")
    offered = {}
    user.in_menu("Add a term", lambda menu: offered.update({each.text(): each.isEnabled() for each in menu.actions()}))
    assert (len(offered), offered["Finish a use:  needs an affordance"]) == (11, False)
    measured(user, tab)
    assert [line.label for line in tab.plots.meter_plot.chart.lines] == ["Total", "Main reward", "Keep a meter up"]
    assert tab.plots.meter_plot.series[0].values[-1] == pytest.approx(1 + 0.1)

    card = tab.terms.cards[0]
    track = card.slider_rows.widgets[0].slider.track
    qtbot.mousePress(track, LEFT_BUTTON, pos=over(track, 0.1))
    for weight in (0.5, -1.5):
        qtbot.mouseMove(track, over(track, weight))
        reading = measured(user, tab)
        assert tab.plots.meter_plot.series[0].values[-1] == pytest.approx(1 + reward(user).shaping[0].weight)
    qtbot.mouseRelease(track, LEFT_BUTTON, pos=over(track, -1.5))

    assert card.description.text() == "Costs 1 a step while energy is at least 0.5."
    assert (
        card.fraction_label.text()
        == tab.plots.term_bars.bars[1].value_texts[0]
        == f"{reading.sample.term_fractions[1]:.0%}"
        != "0%"
    )
    assert threading.main_thread() not in threads
    user.press(Key.Key_Z)
    assert (reward(user).shaping[0].weight, len(document.history.done)) == (0.1, 2)


def test_terms_and_modifiers_are_tuned_reordered_and_removed(open_window, qtbot):
    user = open_window("village")
    tab = user.open_tab("Reward")
    user.choose("Add a term", "Finish a use")
    user.choose("Add a term", "Keep savings")
    qtbot.mouseClick(tab.terms.cards[1], LEFT_BUTTON, pos=QPoint(4, 20))
    user.press(Key.Key_Up, Qt.KeyboardModifier.AltModifier)
    assert [term.type for term in reward(user).shaping] == ["economic_efficiency", "completion_bonus"]
    visited = []
    for _ in range(8):
        user.press(Key.Key_Tab, PLAIN)
        visited.append(user.window.focusWidget().accessibleName())
    assert visited[::2] == ["Keep savings: weight", "Keep savings: at least", "Move down", "Finish a use"]
    tab.terms.cards[0].setFocus()
    user.press(Key.Key_Delete, PLAIN)
    assert [term.type for term in reward(user).shaping] == ["completion_bonus"]
    user.click("Remove the term")

    user.choose("Add a modifier", "Depending on food")
    card = tab.modifiers.cards[0]
    qtbot.mousePress(card.bar, LEFT_BUTTON, pos=over(card.bar, 0.3))
    qtbot.mouseMove(card.bar, over(card.bar, 0.5))
    qtbot.mouseRelease(card.bar, LEFT_BUTTON, pos=over(card.bar, 0.5))
    qtbot.keyClick(card.bar, Key.Key_Plus)
    qtbot.keyClick(card.slider_rows.widgets[0].slider.track, Key.Key_Home)
    ranges = reward(user).modifiers["low_food"].ranges
    assert [(each.max, each.multiplier) for each in ranges] == [(0.25, 0), (0.5, 0.5), (1, 1)]

    user.choose("Meter to plot against", "food")
    user.choose("Other meters", "Others at 1")
    assert measured(user, tab).response.total[[40, 80, 160]] == pytest.approx([0.2 * 0, 0.4 * 0.5, 0.8 * 1])
    qtbot.keyClick(card.findChildren(QCheckBox)[0], Key.Key_Space)
    assert measured(user, tab).response.total[40] == pytest.approx(0.2)
    user.click("Remove the modifier")
    assert (reward(user).shaping, reward(user).modifiers) == ([], {})


def test_a_long_list_has_pages_and_errors_leave_the_last_plots(open_window, write_pack):
    shaping = [{"type": "vfs_variable", "variable": "energy", "weight": 1, "name": f"term {n}"} for n in range(20)]
    user = open_window(write_pack(drive_as_code={"drive_as_code": {"shaping": shaping}}))
    tab = user.open_tab("Reward")
    user.choose("Page", "17 to 20")
    assert [card.accessibleName() for card in tab.terms.cards] == [f"term {n}" for n in range(16, 20)]
    assert not measured(user, tab).is_stale

    user.replace_text("drive_as_code.yaml", "variable: energy", "variable: nothing")
    user.until(lambda: "errors" in tab.plots.episode_summary.text())
    assert tab.plots.meter_plot.isVisible()


def test_an_environment_takes_novelty_and_its_run_plays_the_sample(open_window):
    user = open_window("gym:CartPole-v1")
    tab = user.open_tab("Reward")
    assert measured(user, tab).player == "Random play"
    assert not user.buttons("Formula")
    assert not tab.plots.meter_plot.isVisible()

    user.choose("Novelty", "Counted visits")
    assert "strategy: count_based" in user.studio.workspace.document.content("drive_as_code.yaml")
    user.train_for(64)
    user.open_tab("Reward")
    user.until(lambda: tab.plots.episode_summary.text().startswith("The run at step"))


def test_opening_the_tab_in_a_small_window_leaves_the_other_panels_their_room(open_window):
    user = open_window("village")
    width = user.open_tab("Meters").width()
    measured(user, tab := user.open_tab("Reward"))

    assert tab.width() == width
