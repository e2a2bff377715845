"""The list of recordings: a thumbnail and three lines for each."""

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from worldloom.runs import RecordedEpisode
from worldloom_studio.controls import DELETING_KEYS, plain_tip
from worldloom_studio.models.record.wording import description, lines_of
from worldloom_studio.models.wording import signed
from worldloom_studio.panels.record.thumbnails import SIDE, Thumbnails
from worldloom_studio.render.canvas import RIGHT, Canvas, Typesetter, inset, square
from worldloom_studio.style import mixed
from worldloom_studio.theme import DARK, Theme

_HEIGHT = SIDE + 12
_MOVING_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown, Qt.Key.Key_Home, Qt.Key.Key_End)

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class RecordingList(QListView):
    chosen = Signal()
    discarded = Signal()
    """This signal and the one above refer to the selected recording."""

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.thumbnails, self.theme = thumbnails, DARK
        self.episodes: list[RecordedEpisode] = []
        self.playing: int | None = None
        """The number of the recording that the player shows."""
        self._rows = _Rows(self)
        self.setObjectName("recordings")
        self.setAccessibleName("Recordings")
        self.setModel(self._rows)
        self.setItemDelegate(_Painter(self))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.clicked.connect(self.chosen)

    @property
    def selected(self) -> RecordedEpisode | None:
        return self.episodes[self.currentIndex().row()] if self.currentIndex().isValid() else None

    @property
    def in_view(self) -> list[RecordedEpisode]:
        top = self.verticalScrollBar().value()
        return self.episodes[top // _HEIGHT : (top + self.viewport().height()) // _HEIGHT + 1]

    def restyle(self, theme: Theme) -> None:
        self.theme = theme

    def show_episodes(self, episodes: list[RecordedEpisode]) -> None:
        """Replace the episodes, keeping the selection and the rows that the user has scrolled to."""
        bar, selected, selected_row = self.verticalScrollBar(), self.selected, self.currentIndex().row()
        top, offset = divmod(bar.value(), _HEIGHT)
        anchor = self.episodes[top].path if bar.value() and top < len(self.episodes) else None
        self._rows.beginResetModel()
        self.episodes = episodes
        self._rows.endResetModel()
        self.doItemsLayout()
        rows = {episode.path: row for row, episode in enumerate(episodes)}
        if selected and episodes:
            self.setCurrentIndex(self._rows.index(rows.get(selected.path, min(selected_row, len(episodes) - 1))))
        bar.setValue(rows.get(anchor, top) * _HEIGHT + offset if anchor else 0)

    def mark_playing(self, number: int | None) -> None:
        if number != self.playing:
            self.playing = number
            self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle Enter, deletion and navigation, and let other keys propagate to the player."""
        signals = {Qt.Key.Key_Return: self.chosen, Qt.Key.Key_Enter: self.chosen}
        signals |= dict.fromkeys(DELETING_KEYS, self.discarded)
        if (signal := signals.get(Qt.Key(event.key()))) and self.selected and not event.isAutoRepeat():
            signal.emit()
        elif event.key() in _MOVING_KEYS:
            super().keyPressEvent(event)
            event.accept()
        else:
            event.ignore()


class _Rows(QAbstractListModel):
    def __init__(self, view: RecordingList) -> None:
        super().__init__(view)
        self._view = view

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._view.episodes)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole) or not index.isValid():
            return None
        episode = self._view.episodes[index.row()]
        thumbnail = self._view.thumbnails.of(episode)
        text = description(episode.record) + (f"\n{thumbnail}" if isinstance(thumbnail, str) else "")
        return plain_tip(text) if role == Qt.ItemDataRole.ToolTipRole else text


class _Painter(QStyledItemDelegate):
    def __init__(self, view: RecordingList) -> None:
        super().__init__(view)
        self._view, self._type = view, Typesetter()

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(SIDE, _HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        theme, episode, box = self._view.theme, self._view.episodes[index.row()], inset(QRectF(option.rect), 1)
        canvas, state = Canvas(painter, theme, self._type), QStyle.StateFlag
        with canvas.saved():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if option.state & (state.State_Selected | state.State_MouseOver):
                canvas.box(box, mixed(theme.raised, theme.panel, 0 if option.state & state.State_Selected else 0.5), 6)
            if option.state & state.State_HasFocus:
                canvas.stroke(mixed(theme.muted, theme.panel, 0.45), 1).drawRoundedRect(inset(box, 0.5), 6, 6)
            picture = QRectF(box.left() + 5, box.top() + 5, SIDE, SIDE)
            thumbnail = self._view.thumbnails.of(episode)
            if isinstance(thumbnail, QImage):
                painter.drawImage(picture, thumbnail)
            else:
                canvas.box(picture, theme.cell, 4)
            if isinstance(thumbnail, str):
                canvas.icon(square(picture.center(), 24), "alert", theme.warning)
            self._write(canvas, box.adjusted(SIDE + 14, 6, -8, 0), episode, is_damaged=isinstance(thumbnail, str))

    def _write(self, canvas: Canvas, area: QRectF, episode: RecordedEpisode, *, is_damaged: bool) -> None:
        theme, record = canvas.theme, episode.record
        (name, outcome, origin), score = lines_of(record), signed(record.total_reward)
        line = QRectF(area.left(), area.top(), area.width(), 20)
        room = line.adjusted(0, 0, -canvas.type.width(score, 13) - 6, 0)
        canvas.text(room, name, 13, theme.accent if record.number == self._view.playing else theme.text, bold=True)
        canvas.text(line, score, 13, theme.text, RIGHT)
        outcome, color = ("Cannot be played", theme.warning) if is_damaged else (outcome, theme.text)
        canvas.text(line.translated(0, 20), outcome, 12, color)
        canvas.text(line.translated(0, 38), origin, 11, theme.muted)
