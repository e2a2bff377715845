"""The timestamped messages of the Log panel."""

from collections import deque
from datetime import datetime

from worldloom_studio.models.notice import Notice

MAX_ENTRIES = 1000


class MessageLog:
    def __init__(self) -> None:
        self._entries: deque[str] = deque(maxlen=MAX_ENTRIES)
        self.count = 0
        """The number of entries so far, including those that have been dropped."""

    def add(self, text: str) -> None:
        self._entries.append(f"{datetime.now():%H:%M:%S}  " + text.strip().replace("\n", "\n" + " " * 10))
        self.count += 1

    def add_notice(self, notice: Notice) -> None:
        kind = "error: " if notice.is_error else "warning: " if notice.is_warning else ""
        self.add(f"{kind}{notice.text}\n{notice.detail}")

    def since(self, count: int) -> list[str]:
        return list(self._entries)[count - self.count :] if count < self.count else []
