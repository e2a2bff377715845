"""Work the Map tab and the Inspector with the mouse and the keyboard."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget

from worldloom.universe import editing, load
from worldloom_studio.ui.design.inspector import InspectorPanel

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton
PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


class MapDriver:
    """Works the Map tab. A place is a point of the space, or a QPoint of the view."""

    def __init__(self, user):
        self.user, self.qtbot, self.tab = user, user.qtbot, user.open_tab("Map")
        self.view = self.tab.view

    @property
    def town(self):
        return load(self.user.studio.workspace.document.source)

    @property
    def steps(self):
        return [step.label for step in self.user.studio.workspace.document.history.done]

    @property
    def places(self):
        """What is pinned, by its point."""
        layout = self.tab.model.layout
        return {at: layout.name(copy) for at, copy in layout.occupants.items()}

    def written(self, *path):
        return editing.raw_value(self.user.studio.workspace.document.source, path)

    def spot(self, place):
        return place if isinstance(place, QPoint) else self.view.projection().to_screen(place).toPoint()

    def click(self, place, button=LEFT):
        self.qtbot.mouseClick(self.view, button, pos=self.spot(place))

    def drag(self, *places, holding=PLAIN, meanwhile=lambda: None):
        spots = [self.spot(place) for place in places]
        self.qtbot.mousePress(self.view, LEFT, holding, spots[0])
        for spot in spots[1:]:
            self.qtbot.mouseMove(self.view, spot)
        self.view.repaint()
        meanwhile()
        self.qtbot.mouseRelease(self.view, LEFT, holding, spots[-1])

    def carry(self, recordings, name, place):
        (item,) = recordings.findItems(name, Qt.MatchFlag.MatchExactly)
        end = recordings.viewport().mapFromGlobal(self.view.mapToGlobal(self.spot(place)))
        self.qtbot.mousePress(recordings.viewport(), LEFT, pos=recordings.visualItemRect(item).center())
        self.qtbot.mouseMove(recordings.viewport(), end)
        self.view.repaint()
        self.qtbot.mouseRelease(recordings.viewport(), LEFT, pos=end)

    def keys(self, *keys, holding=PLAIN):
        for key in keys:
            self.user.press(key, holding)

    def hold_shift_for(self, *keys):
        """`keyClick` would let go of Shift after each key."""
        self.qtbot.keyPress(self.view, Key.Key_Shift)
        for key in keys:
            QApplication.sendEvent(self.view, QKeyEvent(QKeyEvent.Type.KeyPress, key, SHIFT))
        self.qtbot.keyRelease(self.view, Key.Key_Shift)

    def tool(self, name):
        self.qtbot.mouseClick(self.user.buttons(name)[0], LEFT)


class InspectorDriver:
    def __init__(self, user, path=None):
        self.user, self.qtbot, self.document = user, user.qtbot, user.studio.workspace.document
        user.press(Qt.Key.Key_1)
        self.panel = user.panel(InspectorPanel)
        if path is not None:
            self.select(path)

    @property
    def bed(self):
        return self.document.draft.pack.affordances.affordances[0]

    def select(self, path):
        self.document.select(path)
        self.user.window.refresh()
        self.qtbot.wait(1)

    def control(self, name):
        found = [widget for widget in self.panel.findChildren(QWidget) if widget.isVisible()]
        return next(widget for widget in found if widget.accessibleName().startswith(name))

    def type(self, name, text):
        self.qtbot.mouseClick(box := self.control(name), LEFT)
        box.selectAll()
        self.qtbot.keyClicks(box, text)
        self.qtbot.keyClick(box, Qt.Key.Key_Return)
        return box

    def drag(self, widget, *places):
        first, *others = (QPoint(round(x), 12) for x in places)
        self.qtbot.mousePress(widget, LEFT, pos=first)
        for place in others:
            self.qtbot.mouseMove(widget, place)
            self.user.window.refresh()
        self.qtbot.mouseRelease(widget, LEFT, pos=[first, *others][-1])
