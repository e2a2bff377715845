"""The bar that shows the latest notice. Errors and warnings stay until dismissed; other notices time out."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QLabel, QSizePolicy

from worldloom_studio.models.notice import Notice
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.shell.commands import show_folder
from worldloom_studio.ui.widgets.controls import Button, Label, hbox, icon, set_style_property

_AUTO_DISMISS_MILLISECONDS = 12_000
_ICONS = {"danger": "alert-circle", "warning": "alert", "good": "check-circle"}


class NoticeBar(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.setObjectName("notice")
        self._notice: Notice | None = None
        self._timer = QTimer(self, singleShot=True, interval=_AUTO_DISMISS_MILLISECONDS)
        self._timer.timeout.connect(self._dismiss)
        self._icon, self.message = QLabel(), Label()
        self.message.setWordWrap(True)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._action_button = Button("")
        self._action_button.clicked.connect(self._on_action_clicked)
        close = Button("Dismiss", "close", "quiet", icon_only=True)
        close.clicked.connect(self._dismiss)
        self.setLayout(
            layout := hbox(self._icon, self.message, self._action_button, close, margins=(14, 4, 8, 4), spacing=10)
        )
        layout.setStretchFactor(self.message, 1)
        self.hide()

    def refresh(self) -> None:
        notice = self._workspace.notice
        if notice != self._notice:
            self._notice = notice
            self._timer.stop()
            self.setVisible(notice is not None)
            if notice:
                self._show_notice(notice)

    def _show_notice(self, notice: Notice) -> None:
        theme = self._workspace.theme
        severity = "danger" if notice.is_error else "warning" if notice.is_warning else "good"
        self._icon.setPixmap(icon(_ICONS[severity], getattr(theme, severity)).pixmap(20))
        self.message.setText(notice.text)
        self._action_button.set_label("Copy details" if notice.detail else "Show folder")
        self._action_button.setVisible(bool(notice.detail or notice.folder))
        set_style_property(self, "kind", severity)
        if notice.is_info:
            self._timer.start()

    def _on_action_clicked(self) -> None:
        if self._notice and self._notice.folder:
            show_folder(self._notice.folder)
        elif self._notice:
            QGuiApplication.clipboard().setText(self._notice.detail)

    def _dismiss(self) -> None:
        if self._workspace.notice == self._notice:
            self._workspace.notice = None
        self.refresh()
