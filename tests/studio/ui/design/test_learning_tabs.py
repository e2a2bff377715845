from itertools import pairwise

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QWidget

from worldloom.universe import at_stage, load

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton
PLAIN, ALT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.AltModifier


class Designer:
    """Works one tab. Its controls are found by their accessible names, apart from their twins in the Inspector."""

    def __init__(self, user, title):
        self.user, self.qtbot, self.document = user, user.qtbot, user.studio.workspace.document
        self.tab, everywhere = user.open_tab(title), user.buttons
        user.buttons = lambda name: [b for b in everywhere(name) if self.tab.isAncestorOf(b)] or everywhere(name)
        self.click, self.choose, self.until = user.click, user.choose, user.until

    @property
    def universe(self):
        return load(self.document.source)

    def controls(self, name):
        return [each for each in self.tab.findChildren(QWidget) if each.isVisible() and each.accessibleName() == name]

    def control(self, name):
        self.until(lambda: self.controls(name))
        self.qtbot.wait(1)  # for the layout
        return self.controls(name)[0]

    def enter(self, text, name=None):
        """Type over a field, by default the one that has the focus."""
        if name:
            self.qtbot.mouseClick(self.control(name), LEFT)
        self.user.press(Key.Key_A)
        self.qtbot.keyClicks(self.user.window.focusWidget(), text + "\r")

    def pick(self, button, words):
        """Find an entry in the chooser that a button opens."""
        self.click(button)
        self.qtbot.keyClicks(QApplication.activePopupWidget().search, words + "\r")
        self.user.window.activateWindow()
        self.until(self.user.window.isActiveWindow)

    def drag(self, widget, *places):
        self.qtbot.mousePress(widget, LEFT, pos=places[0])
        for place in places[1:]:
            self.qtbot.mouseMove(widget, place)
        self.qtbot.mouseRelease(widget, LEFT, pos=places[-1])

    def drag_row(self, view, row, to):
        self.drag(view.viewport(), *(view.visualItemRect(view.item(index)).center() for index in (row, to)))

    def tab_stops(self, count):
        """The names of the next few."""
        for _ in range(count):
            self.user.press(Key.Key_Tab, PLAIN)
            yield self.user.window.focusWidget().accessibleName()


def test_a_curriculum_is_made_ordered_and_given_overrides_and_conditions(open_window):
    me = Designer(open_window("village"), "Curriculum")
    untouched = me.document.source.files
    me.enter("200", "Lifespan")
    me.choose("Type of curriculum", "Adversarial")
    me.until(lambda: me.control("Advance above, as a number").text() == "0.7")
    me.enter("0.6", "Advance above, as a number")
    me.click("Make the stages my own")
    assert (me.universe.lifespan, me.universe.stages[0].advance[0].above) == (200, 0.6)
    assert not me.controls("Add a condition to retreat")

    me.drag_row(me.tab.list, 2, 0)
    me.user.press(Key.Key_Down, ALT)
    me.user.click_row(me.tab.list, 4)
    me.user.press(Key.Key_Delete, PLAIN)
    me.click("Add a stage")
    me.enter("<b>Winter", "Stage: Name")
    assert [stage.name for stage in me.universe.stages] == ["Gentle", "Hard", "Moderate", "Full needs", "<b>Winter"]

    me.enter("1.5", "Stage: Difficulty, as a number")
    me.pick("Add an override", "energy initial")
    me.enter("0.25")
    me.enter("plenty")
    assert "Not changed" in me.user.notice()
    me.click("Add a condition to retreat")
    me.choose("Metric of retreat condition 1", "return")
    me.enter("-3", "Threshold of retreat condition 1")
    last = me.universe.stages[-1]
    assert (last.difficulty, last.retreat[0].metric, last.retreat[0].below) == (1.5, "return", -3)
    assert at_stage(me.universe, 5).pack.bars.bars[0].initial == 0.25

    me.control("Stage: Name").setFocus()
    stops = list(me.tab_stops(16))
    wanted = ["Stage: Difficulty", "bars.bars.energy.initial", "Threshold of retreat condition 1", "Lifespan"]
    assert [name for name in stops if name in wanted] == wanted
    while me.document.history.done:
        me.click("Undo")
    assert me.document.source.files == untouched


def test_the_count_follows_the_layers_and_is_that_of_the_network_that_trains(open_window):
    me = Designer(open_window("village"), "Network")

    def count_is(*widths):
        sizes = [82, *widths, 6 + 1]
        weights = sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))
        me.until(lambda: me.tab.parameter_count.text() == f"{weights:,} parameters")

    count_is(64, 64)
    track = me.control("Layers: width 1")
    me.drag(track, *(QPoint(x, 12) for x in (round(track.x_of(64)), 60, track.width())))
    count_is(512, 64)
    assert len(me.document.history.done) == 1
    me.click("Add a layer to Layers")
    count_is(512, 64, 64)
    me.qtbot.mouseClick(me.tab.diagram, LEFT, pos=me.tab.diagram.diagram.boxes["layers.2"].center().toPoint())
    assert me.user.window.focusWidget() is me.control("Layers: width 3")
    me.user.press(Key.Key_Left, PLAIN)
    count_is(512, 64, 56)
    assert list(me.tab_stops(3))[1:] == ["Remove layer 3 of Layers", "After each layer: Activation: relu"]
    me.click("Remove layer 1 of Layers")
    count_is(64, 56)
    me.enter("0", "Layers: width 1, as a number")
    assert "Not changed" in me.user.notice()

    me.user.studio.training.change_setup(learner="dqn")
    me.until(me.tab.override_warning.isVisible)
    me.choose("Learner", "DQN")
    me.choose("Type of network", "Dueling")
    me.control("Value stream: width 1")
    me.click("Optimiser")
    me.choose("Schedule: Type", "cosine")
    me.enter("0.01", "Optimiser: Learning rate")
    me.until(
        lambda: (me.tab.learning_rate_plot.learning_rates[0], me.tab.learning_rate_plot.learning_rates[-1]) == (0.01, 0)
    )
    me.document.select(("training", "population", "num_agents"))
    me.enter("8", "Population: Worlds")
    assert not me.tab.override_warning.isVisible()

    shown = me.tab.parameter_count.text()
    me.user.train_for(64)
    network = me.user.studio.training.snapshot.policy.network
    assert shown == f"{sum(weights.numel() for weights in network.parameters()):,} parameters"
    assert me.user.studio.training.run.algorithm == "dqn"


def test_actions_are_enabled_labelled_and_made_and_fields_reach_the_vector(open_window):
    me = Designer(open_window("village"), "Actions")
    actions, fields, vector = (
        me.tab.actions_page.list,
        me.tab.observation_page.list,
        me.tab.observation_page.observation_view.model,
    )
    me.qtbot.mouseClick(actions.viewport(), LEFT, pos=QPoint(14, actions.visualItemRect(actions.item(5)).center().y()))
    me.user.click_row(actions, 0)
    me.enter("North", "Label")
    me.click("Add an action")
    me.enter("NAP", "Name")
    assert me.universe.action_labels == ("North", "DOWN", "LEFT", "RIGHT", "INTERACT", "WAIT", "NAP")
    assert [entry.title for entry in actions.entries if not entry.checked] == ["WAIT"]
    me.user.click_row(actions, 5)
    me.user.press(Key.Key_Space, PLAIN)
    assert me.universe.training.training.enabled_actions is None

    me.click("What it sees")
    me.pick("Add a field", "step")
    me.drag_row(fields, fields.count() - 1, 2)
    for _ in range(2):
        me.user.press(Key.Key_Up, ALT)
    me.choose("Normalisation", "min to max")
    me.enter("336", "Max")
    me.user.click_row(fields, 1)
    me.user.press(Key.Key_Delete, PLAIN)
    me.click("Add a variable")

    names = me.universe.observation.names
    assert (names[0], names[-1], "meters[energy]" in names) == ("step", "variable_1", False)
    assert me.universe.pack.variables_reference.exposed_observations[0].normalization.max == [336]
    me.until(lambda: vector.index(vector.rowCount() - 1, 1).data() == "variable_1")
    assert [vector.index(row, 0).data() for row in (0, vector.rowCount() - 1)] == ["0", str(len(names) - 1)]


def test_another_environment_is_chosen_and_a_learner_that_cannot_play_it_says_so(open_window):
    me = Designer(open_window("gym:CartPole-v1"), "Environment")
    me.document.put(("brain", "algorithm"), "dqn")
    assert (me.tab.actions_label.text(), me.control("Lifespan").text()) == ("LEFT, RIGHT", "500")

    me.pick("Choose another", "pendulum-v1")
    me.until(lambda: me.tab.actions_label.text() == "TORQUE from -2 to 2")
    me.pick("Set one of its arguments", "g")
    me.enter("1.6")
    assert me.universe.make().unwrapped.g == 1.6
    assert not me.controls("Action limit")

    me.tab = me.user.open_tab("Network")
    me.until(lambda: me.tab.error_label.isVisible() and "Train it with ppo" in me.tab.error_label.text())
    me.user.in_menu("Learner", lambda menu: me.qtbot.mouseClick(menu, LEFT, pos=QPoint(30, 15)))
    me.until(me.tab.diagram.isVisible)
    assert [action.text() for action in me.tab.learner_picker.menu().actions()] == ["PPO", "Sampled EfficientZero"]


def test_the_network_tab_waits_for_the_learners_without_loading_them(open_window, engine, monkeypatch):
    monkeypatch.setattr(engine, "succeeded", False)
    me = Designer(open_window("village"), "Network")
    assert me.tab.placeholder.isVisible()
    assert me.tab.plan is None

    monkeypatch.setattr(engine, "succeeded", True)
    me.until(me.tab.diagram.isVisible)
