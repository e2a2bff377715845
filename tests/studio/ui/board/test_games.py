from PySide6.QtCore import Qt

from worldloom_studio.ui.design.editors_panel import EditorsPanel
from worldloom_studio.ui.inspect import panels

LEFT, BARE = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def tabs_of(panel):
    return [panel.tabs.tabText(index) for index in range(panel.tabs.count()) if panel.tabs.isTabVisible(index)]


def click_tab(user, panel, title):
    index = [panel.tabs.tabText(index) for index in range(panel.tabs.count())].index(title)
    user.qtbot.mouseClick(panel.tabs, LEFT, pos=panel.tabs.tabRect(index).center())
    return panel.view


def cell_center(view, cell):
    return view.renderer.from_local(view.renderer.world_painter.inner.cell_center(cell)).toPoint()


def stones(match):
    return sum(map(bool, match.scene.stage.cells))


def test_a_board_that_is_no_known_game_is_called_your_own(open_window):
    user = open_window("tictactoe")
    picker = user.open_tab("Board").preset_picker

    user.studio.workspace.document.apply_override("board.width=5")

    user.until(lambda: picker.text() == "Your own")
    assert not any(action.isChecked() for action in picker.menu().actions())


def test_a_board_is_redesigned_and_played_against_a_bot(open_window):
    user = open_window("tictactoe")
    editor = user.open_tab("Board")
    user.choose("Known game", "Connect Four")
    user.until(lambda: user.studio.workspace.checker.universe.action_names == tuple("ABCDEFG"))
    assert (editor.view.frame.scene.stage.gravity, len(editor.view.frame.scene.stage.winning_line)) == (True, 4)

    user.click("Play")
    table = user.panel(EditorsPanel).editor
    user.until(lambda: table.match and table.view.frame)
    table.view.repaint()
    user.qtbot.mouseClick(table.view, LEFT, pos=cell_center(table.view, 2))
    assert (table.match.scene.stage.cells[37], stones(table.match)) == (1, 2)
    user.click("Take back")
    assert stones(table.match) == 0

    table.view.setFocus()
    user.press(Qt.Key.Key_Left, BARE)
    while table.match.result is None:
        for key in (Qt.Key.Key_Return, Qt.Key.Key_Right if stones(table.match) % 4 else Qt.Key.Key_Left):
            user.press(key, BARE)
        if table.match.result is None and table.view.frame.hovered_action is None:
            user.click("New game")
    assert table.headline.text() == ("Drawn", "You won", "You lost")[table.match.result]


def test_the_user_plays_the_agent_at_a_chosen_strength(open_window, trained):
    user = open_window(trained("alphazero").path)
    user.click("Play against it")
    table = user.panel(EditorsPanel).editor
    user.choose("Strength", "Quick")
    user.choose("Weights", "0 steps")
    user.choose("First move", "Theirs")
    user.until(lambda: table.match.is_users_turn)
    assert (table.view.frame.players, table.match.agent_output.tree_report.tree.simulations) == (("agent", "you"), 8)

    user.choose("Strength", "Instinct")
    table.view.repaint()
    user.qtbot.mouseClick(table.view, LEFT, pos=cell_center(table.view, 0))
    user.until(lambda: stones(table.match) == 3)
    assert table.match.agent_output.tree_report is None


def test_inspect_shows_the_tree_of_a_move_its_forecast_and_the_ratings(open_window, trained):
    user = open_window(trained("muzero").path)
    user.press(Qt.Key.Key_3)
    brain, inspection = user.panel(panels.BrainPanel), user.studio.inspection
    user.until(lambda: inspection.inspected and "Search" in tabs_of(brain))
    search, board, walk = brain.view, user.panel(panels.InspectWorldPanel).view.map, inspection.search_tree
    assert brain.tabs.sizeHint().width() <= brain.tabs.width()
    assert board.frame.visits == walk.complete.root_visit_counts()
    assert f"best line {inspection.inspected.episode.scenes[1].action}" in search.headline.text()

    second = walk.complete.tree.branches()[1]
    user.qtbot.mouseClick(search.levels, LEFT, pos=search.levels.card_rect(0, 1).center().toPoint())
    assert ([level.node for level in walk.levels()], board.frame.variation) == ([0, second.node], (second.slot,))
    user.press(Qt.Key.Key_Up, BARE)
    assert (walk.selected, inspection.timeline.index) == (walk.complete.tree.principal_variation()[0], 0)

    user.click("Replay the search")
    assert (walk.shown.tree.simulations, board.frame.visits) == (0, {})
    user.until(lambda: sum(board.frame.visits.values()) == 1)
    search.simulation_slider.setFocus()
    user.press(Qt.Key.Key_End, BARE)
    assert (walk.shown, walk.is_replaying) == (walk.complete, False)

    forecast = click_tab(user, user.panel(panels.DecisionPanel), "Model")
    user.until(lambda: forecast.table.forecasts)
    assert forecast.table.forecasts[0].action == inspection.inspected.episode.scenes[1].action

    elo = click_tab(user, user.panel(panels.FatePanel), "Elo")
    user.until(lambda: "games" in elo.note.text() and elo.note.isVisible())
    assert elo.chart.plot.series[0].steps.tolist() == [each.steps for each in trained("muzero").checkpoints()]

    search.seek(inspection.timeline.last_index)
    assert not search.levels.isVisible()

    search.seek(0)
    user.click("Take over from here")
    board.repaint()
    user.qtbot.mouseClick(board, LEFT, pos=cell_center(board, 8))
    assert (inspection.inspected.takeover_step, inspection.moment.scene.action) == (0, "C1")


def test_a_run_with_no_search_opens_on_the_network_after_one_that_had_a_search(open_window, trained):
    user = open_window(trained("muzero").path)
    user.press(Qt.Key.Key_3)
    brain = user.panel(panels.BrainPanel)
    user.until(lambda: "Search" in tabs_of(brain))

    user.window.commands.files.try_open(trained("ppo").path)
    user.until(lambda: "Search" not in tabs_of(brain))
    assert brain.tabs.tabText(brain.tabs.currentIndex()) == "Network"
