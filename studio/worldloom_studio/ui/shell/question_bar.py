"""The bar that asks a non-modal question: how to resolve a file conflict, or whether to recover unsaved edits."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QFrame, QSizePolicy

from worldloom_studio.models.formatting import join_truncated
from worldloom_studio.models.workspace.pack_store import differing_files
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.widgets.controls import Button, Label, hbox
from worldloom_studio.ui.workspace.file_commands import FileCommands


class _Question(NamedTuple):
    text: str
    answers: dict[str, Callable[[], object]]
    """The callback for each button's text. The answer that loses nothing comes first."""


class QuestionBar(QFrame):
    def __init__(self, workspace: Workspace, file_commands: FileCommands) -> None:
        super().__init__()
        self._workspace, self._file_commands = workspace, file_commands
        self._question: _Question | None = None
        self.setObjectName("edits")
        self.message = Label()
        self.message.setWordWrap(True)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._buttons = (Button("", tone="primary"), Button(""))
        for button in self._buttons:
            button.clicked.connect(partial(self._on_button_clicked, button))
        self.setLayout(layout := hbox(self.message, *self._buttons, margins=(14, 6, 8, 6), spacing=8))
        layout.setStretchFactor(self.message, 1)
        self.hide()

    def refresh(self) -> None:
        question = self._question = self._conflict_question() or self._recovery_question()
        self.setVisible(question is not None)
        if question:
            self.message.setText(question.text)
            for button, answer in zip(self._buttons, question.answers, strict=True):
                button.set_label(answer)

    def _conflict_question(self) -> _Question | None:
        document = self._workspace.document
        if not (files := document.conflicts):
            return None
        names = [file if file in document.store.on_disk.files else f"{file} (removed)" for file in files]
        answers: dict[str, Callable[[], object]] = {
            "Keep mine": partial(document.resolve_conflicts, keep_mine=True),
            "Take theirs": partial(document.resolve_conflicts, keep_mine=False),
        }
        return _Question(
            f"Another program changed {join_truncated(names, 3, ', ')}, which you have edited too.", answers
        )

    def _recovery_question(self) -> _Question | None:
        recovery = self._workspace.recovery
        if not recovery or not recovery.recoverable:
            return None
        recovered = recovery.recoverable[0]
        edits = recovered.edits
        files = join_truncated(differing_files(edits.edited, edits.saved), 3, ", ")
        when = time.strftime("%d %b at %H:%M", time.localtime(edits.time))
        restore = partial(self._file_commands.restore, recovered)
        return _Question(
            f"Worldloom closed on {when} with unsaved edits to {edits.saved.name}: {files}.",
            {"Restore": restore, "Discard": partial(recovery.discard, recovered)},
        )

    def _on_button_clicked(self, button: Button) -> None:
        if self._question:
            self._workspace.execute(self._question.answers[button.accessibleName()])
