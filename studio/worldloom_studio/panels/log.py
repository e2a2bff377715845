"""The Log tab: the studio's log, as text that can be selected and copied."""

from PySide6.QtWidgets import QPlainTextEdit

from worldloom_studio.models.log import MOST_ENTRIES, Log
from worldloom_studio.render.fonts import mono_font

_MOST_LINES = 5 * MOST_ENTRIES


class LogView(QPlainTextEdit):
    title = "Log"

    def __init__(self, log: Log) -> None:
        super().__init__(readOnly=True, maximumBlockCount=_MOST_LINES, tabChangesFocus=True)
        self._log, self._count = log, 0
        self.setAccessibleName(self.title)
        self.setFont(mono_font(12))

    def refresh(self) -> None:
        for entry in self._log.since(self._count):
            self.appendPlainText(entry)
        self._count = self._log.count
