"""Hold messages for the user until whoever drives the work collects them."""

from functools import cached_property


class Notifier:
    """A mixin for an object that has things to tell the user, and no means of its own to show them."""

    def notify(self, *notices: str) -> None:
        self._pending_notices.extend(notices)

    def notify_once(self, notice: str) -> None:
        """Like `notify`, unless this method has been given the same text before."""
        if notice not in self._given_notices:
            self._given_notices.add(notice)
            self.notify(notice)

    def take_notices(self) -> list[str]:
        """Return the messages that have not been returned before."""
        notices, self._pending_notices = self._pending_notices, []
        return notices

    @cached_property
    def _pending_notices(self) -> list[str]:
        return []

    @cached_property
    def _given_notices(self) -> set[str]:
        return set()
