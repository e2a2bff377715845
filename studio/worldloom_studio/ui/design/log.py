"""The Log tab: the studio's log, as text that can be selected and copied."""

from PySide6.QtWidgets import QPlainTextEdit

from worldloom_studio.models.workspace.log import MAX_ENTRIES, MessageLog
from worldloom_studio.render.fonts import mono_font

_MAX_LINES = 5 * MAX_ENTRIES


class LogView(QPlainTextEdit):
    title = "Log"

    def __init__(self, log: MessageLog) -> None:
        super().__init__(readOnly=True, maximumBlockCount=_MAX_LINES, tabChangesFocus=True)
        self._log, self._entries_shown = log, 0
        self.setAccessibleName(self.title)
        self.setFont(mono_font(12))

    def refresh(self) -> None:
        for entry in self._log.since(self._entries_shown):
            self.appendPlainText(entry)
        self._entries_shown = self._log.count
