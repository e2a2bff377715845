"""The list of recordings: a thumbnail and three lines for each."""

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from worldloom.runs import RecordedEpisode
from worldloom_studio.models.formatting import format_signed
from worldloom_studio.models.record.formatting import description, summary_lines
from worldloom_studio.render.canvas import RIGHT, Canvas, FontCache, inset, square
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.record.thumbnails import THUMBNAIL_SIDE, ThumbnailCache
from worldloom_studio.ui.widgets.controls import DELETE_KEYS, plain_tooltip
from worldloom_studio.ui.widgets.style import mix_hex

_ROW_HEIGHT = THUMBNAIL_SIDE + 12
_NAVIGATION_KEYS = (
    Qt.Key.Key_Up,
    Qt.Key.Key_Down,
    Qt.Key.Key_PageUp,
    Qt.Key.Key_PageDown,
    Qt.Key.Key_Home,
    Qt.Key.Key_End,
)

_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class RecordingListView(QListView):
    play_requested = Signal()
    delete_requested = Signal()
    """This signal and the one above refer to the selected recording."""

    def __init__(self, thumbnails: ThumbnailCache) -> None:
        super().__init__()
        self.thumbnails, self.theme = thumbnails, DARK
        self.episodes: list[RecordedEpisode] = []
        self.playing: int | None = None
        """The number of the recording that the player shows."""
        self._model = _RecordingItemModel(self)
        self.setObjectName("recordings")
        self.setAccessibleName("Recordings")
        self.setModel(self._model)
        self.setItemDelegate(_RecordingDelegate(self))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.clicked.connect(self.play_requested)

    @property
    def selected(self) -> RecordedEpisode | None:
        return self.episodes[self.currentIndex().row()] if self.currentIndex().isValid() else None

    @property
    def visible_episodes(self) -> list[RecordedEpisode]:
        top = self.verticalScrollBar().value()
        return self.episodes[top // _ROW_HEIGHT : (top + self.viewport().height()) // _ROW_HEIGHT + 1]

    def restyle(self, theme: Theme) -> None:
        self.theme = theme

    def set_episodes(self, episodes: list[RecordedEpisode]) -> None:
        """Replace the episodes, keeping the selection and the rows that the user has scrolled to."""
        scroll_bar, selected, selected_row = self.verticalScrollBar(), self.selected, self.currentIndex().row()
        top, offset = divmod(scroll_bar.value(), _ROW_HEIGHT)
        anchor = self.episodes[top].path if scroll_bar.value() and top < len(self.episodes) else None
        self._model.beginResetModel()
        self.episodes = episodes
        self._model.endResetModel()
        self.doItemsLayout()
        rows = {episode.path: row for row, episode in enumerate(episodes)}
        if selected and episodes:
            self.setCurrentIndex(self._model.index(rows.get(selected.path, min(selected_row, len(episodes) - 1))))
        scroll_bar.setValue(rows.get(anchor, top) * _ROW_HEIGHT + offset if anchor else 0)

    def set_playing(self, number: int | None) -> None:
        if number != self.playing:
            self.playing = number
            self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle Enter, deletion and navigation, and let other keys propagate to the player."""
        signals = {Qt.Key.Key_Return: self.play_requested, Qt.Key.Key_Enter: self.play_requested}
        signals |= dict.fromkeys(DELETE_KEYS, self.delete_requested)
        if (signal := signals.get(Qt.Key(event.key()))) and self.selected and not event.isAutoRepeat():
            signal.emit()
        elif event.key() in _NAVIGATION_KEYS:
            super().keyPressEvent(event)
            event.accept()
        else:
            event.ignore()


class _RecordingItemModel(QAbstractListModel):
    def __init__(self, view: RecordingListView) -> None:
        super().__init__(view)
        self._view = view

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._view.episodes)

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole) or not index.isValid():
            return None
        episode = self._view.episodes[index.row()]
        thumbnail = self._view.thumbnails.get(episode)
        text = description(episode.record) + (f"\n{thumbnail}" if isinstance(thumbnail, str) else "")
        return plain_tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else text


class _RecordingDelegate(QStyledItemDelegate):
    def __init__(self, view: RecordingListView) -> None:
        super().__init__(view)
        self._view, self._fonts = view, FontCache()

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(THUMBNAIL_SIDE, _ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        theme, episode, rect = self._view.theme, self._view.episodes[index.row()], inset(QRectF(option.rect), 1)
        canvas, state = Canvas(painter, theme, self._fonts), QStyle.StateFlag
        with canvas.saved_state():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if option.state & (state.State_Selected | state.State_MouseOver):
                canvas.rounded_rect(
                    rect, mix_hex(theme.raised, theme.panel, 0 if option.state & state.State_Selected else 0.5), 6
                )
            if option.state & state.State_HasFocus:
                canvas.stroke(mix_hex(theme.muted, theme.panel, 0.45), 1).drawRoundedRect(inset(rect, 0.5), 6, 6)
            thumbnail_rect = QRectF(rect.left() + 5, rect.top() + 5, THUMBNAIL_SIDE, THUMBNAIL_SIDE)
            thumbnail = self._view.thumbnails.get(episode)
            if isinstance(thumbnail, QImage):
                painter.drawImage(thumbnail_rect, thumbnail)
            else:
                canvas.rounded_rect(thumbnail_rect, theme.cell, 4)
            if isinstance(thumbnail, str):
                canvas.icon(square(thumbnail_rect.center(), 24), "alert", theme.warning)
            self._paint_text(
                canvas, rect.adjusted(THUMBNAIL_SIDE + 14, 6, -8, 0), episode, is_damaged=isinstance(thumbnail, str)
            )

    def _paint_text(self, canvas: Canvas, rect: QRectF, episode: RecordedEpisode, *, is_damaged: bool) -> None:
        theme, record = canvas.theme, episode.record
        (name, outcome, origin), score = summary_lines(record), format_signed(record.total_reward)
        line = QRectF(rect.left(), rect.top(), rect.width(), 20)
        name_rect = line.adjusted(0, 0, -canvas.fonts.text_width(score, 13) - 6, 0)
        canvas.text(name_rect, name, 13, theme.accent if record.number == self._view.playing else theme.text, bold=True)
        canvas.text(line, score, 13, theme.text, RIGHT)
        outcome, color = ("Cannot be played", theme.warning) if is_damaged else (outcome, theme.text)
        canvas.text(line.translated(0, 20), outcome, 12, color)
        canvas.text(line.translated(0, 38), origin, 11, theme.muted)
