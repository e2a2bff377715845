"""A row of a network's layers, each with its width, and buttons to add and remove them."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QSpinBox, QWidget

from worldloom.universe.schema.brain import Architecture
from worldloom_studio.controls import Button, ElidedLabel, row
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.parts import Repeater
from worldloom_studio.models.learning import layers

LABEL_WIDTH = 124


class LayerRow(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self.editor = editor
        self.network: Architecture
        self.row: layers.Row
        self._label, self._add = ElidedLabel("muted"), Button("Add a layer", "plus", "quiet", icon_only=True)
        self._label.setFixedWidth(LABEL_WIDTH)
        self.layers = Repeater(lambda index: _Layer(self, index), row(gap=4))
        self._add.clicked.connect(
            lambda: editor.attempt(lambda: layers.add_layer(editor.document, self.network, self.row))
        )
        self.setLayout(row(self._label, self.layers, self._add, None))

    def show_row(self, network: Architecture, shown: layers.Row) -> None:
        self.network, self.row, widths = network, shown, shown.widths(network)
        self._label.setText(shown.label)
        self._add.setAccessibleName(f"Add a layer to {shown.label}")
        for view, width in zip(self.layers.hold(len(widths)), widths, strict=True):
            view.show_width(width, is_alone=len(widths) == 1)

    def focus_part(self, key: str) -> None:
        for index, view in enumerate(self.layers.members):
            if key in self.row.parts(index):
                view.units.setFocus()
                view.units.selectAll()
                self.editor.document.select((*self.row.path, index))


class _Layer(QWidget):
    """The arrow keys change the width, and all that they do during one visit is one step to undo."""

    def __init__(self, owner: LayerRow, index: int) -> None:
        super().__init__()
        self._owner, self._index, self._visit = owner, index, object()
        self.units = _Width(minimum=1, maximum=layers.WIDEST, keyboardTracking=False)
        self.units.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.units.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.units.setFixedWidth(56)
        self.units.setToolTip("Its width. The up and down keys double and halve it.")
        self.units.valueChanged.connect(self._resize)
        self.units.installEventFilter(self)
        self._remove = Button("Remove the layer", "close", "link", icon_only=True)
        self._remove.clicked.connect(self._drop)
        self.setLayout(row(self.units, self._remove, gap=0))

    def show_width(self, width: int, *, is_alone: bool) -> None:
        name = f"layer {self._index + 1} of {self._owner.row.label}"
        self.units.setAccessibleName(f"Width of {name}")
        self._remove.setAccessibleName(f"Remove {name}")
        self._remove.setVisible(not is_alone)
        if width != self.units.value():
            self.units.blockSignals(True)
            self.units.setValue(width)
            self.units.blockSignals(False)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            self._visit = object()
            self._owner.editor.document.select((*self._owner.row.path, self._index))
        elif event.type() == QEvent.Type.Wheel and not self.units.hasFocus():
            event.ignore()
            return True
        return False

    def _resize(self, width: int) -> None:
        owner, document = self._owner, self._owner.editor.document
        owner.editor.attempt(lambda: layers.resize(document, owner.network, owner.row, self._index, width, self._visit))

    def _drop(self) -> None:
        owner, document = self._owner, self._owner.editor.document
        owner.editor.attempt(lambda: layers.remove_layer(document, owner.network, owner.row, self._index))


class _Width(QSpinBox):
    def stepBy(self, steps: int) -> None:
        self.setValue(self.value() * 2 if steps > 0 else self.value() // 2)
