"""The bar that asks a non-modal question: how to resolve a file conflict, or whether to recover unsaved edits."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QFrame, QSizePolicy

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, Label, row
from worldloom_studio.models.store import differing
from worldloom_studio.models.wording import some_of


class _Question(NamedTuple):
    text: str
    answers: dict[str, Callable[[], object]]
    """The callback for each button's text. The answer that loses nothing comes first."""


class QuestionBar(QFrame):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands, self._studio = commands, commands.studio
        self._question: _Question | None = None
        self.setObjectName("edits")
        self.message = Label()
        self.message.setWordWrap(True)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._buttons = (Button("", tone="primary"), Button(""))
        for button in self._buttons:
            button.clicked.connect(partial(self._answer, button))
        self.setLayout(layout := row(self.message, *self._buttons, margins=(14, 6, 8, 6), gap=8))
        layout.setStretchFactor(self.message, 1)
        self.hide()

    def refresh(self) -> None:
        question = self._question = self._about_conflicts() or self._about_leftovers()
        self.setVisible(question is not None)
        if question:
            self.message.setText(question.text)
            for button, answer in zip(self._buttons, question.answers, strict=True):
                button.relabel(answer)

    def _about_conflicts(self) -> _Question | None:
        document = self._studio.document
        if not (files := document.conflicts):
            return None
        names = [file if file in document.store.found.files else f"{file} (removed)" for file in files]
        answers: dict[str, Callable[[], object]] = {
            "Keep mine": partial(document.settle_conflicts, keep_mine=True),
            "Take theirs": partial(document.settle_conflicts, keep_mine=False),
        }
        return _Question(f"Another program changed {some_of(names, 3, ', ')}, which you have edited too.", answers)

    def _about_leftovers(self) -> _Question | None:
        recovery = self._studio.recovery
        if not recovery or not recovery.leftovers:
            return None
        leftover = recovery.leftovers[0]
        work = leftover.work
        files = some_of(differing(work.edited, work.saved), 3, ", ")
        when = time.strftime("%d %b at %H:%M", time.localtime(work.time))
        restore = partial(self._commands.filing.restore, leftover)
        return _Question(
            f"Worldloom closed on {when} with unsaved edits to {work.saved.name}: {files}.",
            {"Restore": restore, "Discard": partial(recovery.discard, leftover)},
        )

    def _answer(self, button: Button) -> None:
        if self._question:
            self._commands.obey(self._question.answers[button.accessibleName()])
