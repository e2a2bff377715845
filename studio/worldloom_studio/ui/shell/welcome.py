"""The welcome page: buttons to create or open a pack, recent packs and runs, and the gallery."""

from collections.abc import Sequence
from functools import partial
from os.path import isdir
from pathlib import Path

from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QListWidgetItem, QPushButton, QScrollArea, QSizePolicy, QWidget

from worldloom.universe.source.pack_source import BUNDLED_FOLDER
from worldloom.worlds.scene import Scene
from worldloom_studio.models.camera import OrbitCamera
from worldloom_studio.models.formatting import format_compact, join_dotted
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.runs.run_list import RunList
from worldloom_studio.models.workspace import gallery
from worldloom_studio.models.workspace.folders import abbreviate_home
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render import Frame, Renderer
from worldloom_studio.render.fonts import ui_font
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.shell.menus import copy_menu
from worldloom_studio.ui.widgets.controls import Button, CommandButton, Label, hbox, icon, vbox
from worldloom_studio.ui.widgets.detail_list import ROW_HEIGHT, DetailList
from worldloom_studio.ui.workspace.file_commands import FileCommands

_CARD_WIDTH = 224
_GAP = 12
_THUMBNAIL_HEIGHT = 140
"""The renderer leaves the status line out of a picture no taller than this."""
_MAX_RECENT = 6
_CLOSE_UP_CAMERA = OrbitCamera(distance=4.2, aids=frozenset())


class WelcomePage(QWidget):
    def __init__(
        self, workspace: Workspace, engine: EngineLoader, jobs: JobManager, run_list: RunList, files: FileCommands
    ) -> None:
        super().__init__()
        self._workspace, self._engine, self._jobs, self._run_list = workspace, engine, jobs, run_list
        self._file_commands = files
        self._preview_job: Job[dict[str, list[Scene]]] | None = None
        self._shown_recent: object = None
        self.cards = {name: _GalleryCard(name, description) for name, description in gallery.descriptions().items()}
        for name, card in self.cards.items():
            card.clicked.connect(partial(self._open_bundled, name))
        self.packs = _RecentList(files, "Recent packs", "The packs that you open or save appear here.")
        self.runs = _RecentList(files, "Recent runs", "Train a universe, and its run appears here.")
        copy_button = Button("New as a copy of…", "content-copy", "list_item")
        copy_button.setMenu(copy_menu(copy_button, workspace, files))
        open_commands = (files.open_pack, files.open_zip, files.open_run, files.open_gym)
        start_column = vbox(
            Label("Begin", "name"),
            *(4, CommandButton(files.new_universe, "list_item"), copy_button),
            *(CommandButton(command, "list_item") for command in open_commands),
            *(10, self.packs, 10, self.runs, None),
            Label("Drop a folder or a zip file here to open it.", "small"),
            margins=(18, 16, 14, 14),
            spacing=2,
        )
        gallery_area = QScrollArea(widgetResizable=True)
        gallery_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        gallery_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        gallery_area.setWidget(_CardGrid(list(self.cards.values())))
        intro = Label("Each universe teaches one thing. Open one and press Train, or change it in Design.", "muted")
        left, right = QFrame(), QFrame()
        for frame in (left, right):
            frame.setObjectName("welcome_card")
        left.setFixedWidth(310)
        left.setLayout(start_column)
        right.setLayout(vbox(Label("Gallery", "name"), intro, 6, gallery_area, margins=(18, 16, 12, 14), spacing=4))
        self.setLayout(hbox(left, right, spacing=8))

    def refresh(self) -> None:
        if not self._preview_job and self._engine.succeeded:
            self._preview_job = self._jobs.add(Job(gallery.previews(list(self.cards))))
        for name, scenes in ((self._preview_job and self._preview_job.latest) or {}).items():
            self.cards[name].set_scenes(scenes)
        packs, runs = self._workspace.preference_store.preferences.recent_packs, self._run_list.entries[:_MAX_RECENT]
        if (packs, runs) != self._shown_recent:
            self._shown_recent = packs, runs
            existing = filter(isdir, packs)  # Path.is_dir raises where a folder may not be read.
            self.packs.set_folders({folder: abbreviate_home(folder.parent) for folder in existing})
            self.runs.set_folders(
                {
                    entry.run.path: join_dotted(entry.run.manifest.method, f"{format_compact(entry.steps)} steps")
                    for entry in runs
                }
            )

    def _open_bundled(self, name: str) -> None:
        self._file_commands.try_open(BUNDLED_FOLDER / name)


class _RecentList(QWidget):
    def __init__(self, file_commands: FileCommands, title: str, placeholder: str) -> None:
        super().__init__()
        self._file_commands = file_commands
        self._folders: list[Path] = []
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.list, self._placeholder = DetailList(title), Label(placeholder, "small")
        self.list.itemClicked.connect(self._open)
        self.list.itemActivated.connect(self._open)
        self.setLayout(vbox(Label(title, "title"), self._placeholder, self.list, spacing=4))

    def set_folders(self, details: dict[Path, str]) -> None:
        self._folders = list(details)[:_MAX_RECENT]
        self.list.set_rows((folder.name, details[folder]) for folder in self._folders)
        self.list.setMaximumHeight(ROW_HEIGHT * len(self._folders))
        self.list.setVisible(bool(details))
        self._placeholder.setVisible(not details)

    def _open(self, item: QListWidgetItem) -> None:
        if self.isVisible():  # On some systems one click both clicks and activates.
            self._file_commands.try_open(self._folders[self.list.row(item)])


class _CardGrid(QWidget):
    """A grid that puts as many cards in a row as fit."""

    def __init__(self, cards: Sequence[QWidget]) -> None:
        super().__init__()
        self._cards, self._columns = cards, 0
        self._grid = QGridLayout(self)
        self._grid.setSpacing(_GAP)
        self._grid.setContentsMargins(0, 0, 6, 0)
        self._grid.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._arrange(1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange(max(1, self.width() // (_CARD_WIDTH + _GAP)))

    def _arrange(self, columns: int) -> None:
        if columns != self._columns:
            self._columns = columns
            for index, card in enumerate(self._cards):
                self._grid.addWidget(card, *divmod(index, columns))


class _GalleryCard(QPushButton):
    """A button with a bundled universe's thumbnail, name and description."""

    def __init__(self, name: str, description: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setAccessibleDescription(description)
        self.scene: Scene | None = None
        self._scenes: list[Scene] | None = None
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._next_frame)
        self._renderer = Renderer(DARK)
        self.setProperty("tone", "card")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def restyle(self, theme: Theme) -> None:
        self._renderer = Renderer(theme)

    def set_scenes(self, scenes: list[Scene]) -> None:
        """Set the thumbnail's scenes. If there are several, they play in a loop."""
        if scenes is not self._scenes:
            self._scenes, self.scene = scenes, next(iter(scenes), None)
            self.update()
            if scenes[1:]:
                self._timer.start(round(1000 / scenes[0].pace))

    def _next_frame(self) -> None:
        if self.scene and self._scenes and not self.visibleRegion().isEmpty():
            self.scene = self._scenes[(self.scene.step + 1) % len(self._scenes)]
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        theme, thumbnail = self._renderer.theme, QRect(12, 14, self.width() - 24, _THUMBNAIL_HEIGHT)
        with QPainter(self) as painter:
            if self.scene:
                self._renderer.paint(painter, thumbnail, Frame(self.scene, extras=(_CLOSE_UP_CAMERA,)))
            else:
                icon("timer-sand" if self._scenes is None else "download-outline", theme.line).paint(
                    painter, thumbnail.adjusted(0, 50, 0, -50)
                )
            text_rect = self.rect().adjusted(14, thumbnail.bottom() + 12, -12, -6)
            painter.setFont(ui_font(14, bold=True))
            painter.setPen(QColor(theme.text))
            painter.drawText(text_rect, Qt.AlignmentFlag.AlignLeft, self.accessibleName())
            painter.setFont(ui_font(12))
            painter.setPen(QColor(theme.muted))
            painter.drawText(text_rect.adjusted(0, 22, 0, 0), Qt.TextFlag.TextWordWrap, self.accessibleDescription())
