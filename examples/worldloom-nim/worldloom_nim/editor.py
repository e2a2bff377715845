"""The Heaps tab: the starting position, who wins it, and a button that turns the tables."""

from functools import reduce
from operator import xor

from PySide6.QtWidgets import QGridLayout, QLabel, QPushButton

from worldloom.extend import Scene
from worldloom_nim.pack import MAX_HEAPS, NimPack
from worldloom_nim.world import NimScene
from worldloom_studio.extend import EditCommands, Editor, Frame, SchemaForm, Workspace, WorldView


class HeapsEditor(Editor):
    title = "Heaps"
    file_stems = ("nim",)

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands)
        self.form, self.view = SchemaForm(workspace, edit_commands, ("nim",), ("heaps", "opponent")), WorldView()
        self.verdict, self.button = QLabel(wordWrap=True), QPushButton("Add the heap that evens it")
        self.button.clicked.connect(lambda: self.try_edit(self._add_heap))
        layout = QGridLayout(self)
        for row, widget in enumerate((self.form, self.verdict, self.button)):
            layout.addWidget(widget, row, 0)
        layout.addWidget(self.view, 0, 1, 4, 1)
        layout.setRowStretch(3, 1)
        layout.setColumnStretch(1, 1)

    def show_pack(self, pack: NimPack) -> None:
        heaps = tuple(pack.nim.heaps)
        nim_sum = reduce(xor, heaps)
        self.form.refresh()
        self.verdict.setText(f"With perfect play, the {'first' if nim_sum else 'second'} player wins.")
        self.button.setEnabled(bool(nim_sum) and len(heaps) < MAX_HEAPS)
        self.view.set_frame(Frame(Scene(NimScene(heaps, heaps), (), 0, 1), has_status=False))

    def _add_heap(self) -> None:
        heaps = self.document.draft.pack.nim.heaps
        self.document.put(("nim", "heaps"), [*heaps, reduce(xor, heaps)])
