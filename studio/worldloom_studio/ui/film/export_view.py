"""The Export view: a preview of the video, its settings, and the button that writes it."""

from pathlib import Path

from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QHideEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar, QSizePolicy

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom_studio.models.camera import SharedCamera
from worldloom_studio.models.film.export import ExportModel
from worldloom_studio.models.film.settings import VIDEO_SUFFIXES, FilmSettings
from worldloom_studio.models.film.takes import Film
from worldloom_studio.models.film.video_export import VideoExport
from worldloom_studio.models.formatting import join_truncated, pluralise
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.record.recording_list import RecordingList
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.folders import safe_stem, unique_path
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render.canvas import CENTER, Canvas, inset
from worldloom_studio.render.film import FilmPainter, export_film, export_recordings
from worldloom_studio.ui.film.export_form import ExportForm
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.train.live_commands import LiveViewCommands
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget
from worldloom_studio.ui.widgets.controls import Button, CommandButton, ElidedLabel, hbox, plain_tooltip, vbox
from worldloom_studio.ui.widgets.editor_widgets import container, scrollable, wrapped_label
from worldloom_studio.ui.workspace.file_commands import FileCommands, StandardLocation


class FilmPreview(CanvasWidget):
    def __init__(self) -> None:
        super().__init__("Preview of the video")
        self.film_painter: FilmPainter | None = None
        self._step, self._placeholder_text = 0.0, ""
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def minimumSizeHint(self) -> QSize:
        return QSize(160, 110)

    def set_film(self, film: Film | None, settings: FilmSettings, step: float, placeholder_text: str) -> None:
        before = self.film_painter, self._step, self._placeholder_text
        if not film:
            self.film_painter = None
        elif not self.film_painter or (film, settings) != (self.film_painter.film, self.film_painter.settings):
            self.film_painter = FilmPainter(film, settings, self.film_painter)
        self._step, self._placeholder_text = step, placeholder_text
        if (self.film_painter, self._step, self._placeholder_text) != before:
            self.update()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        canvas.rounded_rect(rect, self.theme.window, 6)
        if not self.film_painter:
            canvas.text(inset(rect, 8), self._placeholder_text, 12, self.theme.muted, CENTER)
            return
        size = QSizeF(*self.film_painter.settings.effective_size).scaled(
            inset(rect, 6).size(), Qt.AspectRatioMode.KeepAspectRatio
        )
        frame = QRectF(rect.topLeft(), size)
        frame.moveCenter(rect.center())
        canvas.painter.fillRect(inset(frame, -1), QColor(self.theme.line))
        canvas.painter.setClipRect(frame)
        self.film_painter.paint(canvas.painter, frame, self._step)


class ExportView(InspectView):
    """The video export's preview and settings. While it is visible, the window's Export command writes this video."""

    def __init__(
        self,
        workspace: Workspace,
        jobs: JobManager,
        training: TrainingModel,
        inspection: InspectionModel,
        recordings: RecordingList,
        video_export: VideoExport,
        shared_camera: SharedCamera,
        file_commands: FileCommands,
        live_commands: LiveViewCommands,
        inspect_commands: InspectCommands,
    ) -> None:
        super().__init__(inspection, inspect_commands)
        self._workspace, self._video_export, self._file_commands = workspace, video_export, file_commands
        self._live_commands = live_commands
        self.model = ExportModel(workspace, jobs, training, inspection, recordings, shared_camera)
        self.preview, self.form = FilmPreview(), ExportForm(workspace, self.model)
        self.summary, self.notices = ElidedLabel(tone="small"), wrapped_label(tone="warning")
        self._export_button = Button("Export", "movie-open-outline", "primary")
        self._export_button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._export_button.setToolTip(
            plain_tooltip(f"Write what the preview shows  ({live_commands.export_video.shortcut_text})")
        )
        self._export_button.clicked.connect(live_commands.export_video.trigger)
        self._progress, self._percent = QProgressBar(textVisible=False), ElidedLabel(tone="muted", preferred_width=36)
        self._progress.setAccessibleName("Progress of the export")
        self._export_status = container(
            hbox(self._progress, self._percent, CommandButton(live_commands.cancel_export), spacing=10)
        )
        self._scroll_area = scrollable(self.form)
        self._scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        layout = vbox(
            self.preview,
            self.summary,
            self._scroll_area,
            self.notices,
            self._export_button,
            self._export_status,
            spacing=8,
        )
        layout.setStretchFactor(self._scroll_area, 100)  # The form grows to its full height, then the preview.
        layout.setStretchFactor(self.preview, 1)
        self.setLayout(layout)

    def showEvent(self, event: QShowEvent) -> None:
        self._live_commands.export_previewed = self._export

    def hideEvent(self, event: QHideEvent) -> None:
        self._live_commands.export_previewed = None

    def refresh(self) -> None:
        model, inspected = self.model, self.inspection.inspected
        assert inspected
        model.sync(inspected)
        self.form.refresh(inspected.run)
        self._scroll_area.setMaximumHeight(self.form.sizeHint().height())
        self.preview.set_film(film := model.film, model.settings, model.playhead_step, model.placeholder_text)
        self.summary.setText(model.summary)
        self.notices.setText(notices := "\n".join(model.notices))
        self.notices.setVisible(bool(notices))
        noun = "frames" if model.user_settings.format == "png" else "video"
        noun = pluralise(len(model.batch_recordings), "recording") if model.mode == "batch" else noun
        self._export_button.set_label(f"Export {noun}…", "movie-open-outline")
        self._export_button.setEnabled(bool(model.batch_recordings if model.mode == "batch" else film))
        self._export_button.setVisible(not self._video_export.is_running)
        self._export_status.setVisible(self._video_export.is_running)
        if self._video_export.job and self._video_export.is_running:
            self._progress.setValue(round(100 * (self._video_export.job.latest or 0)))
            self._percent.setText(f"{self._progress.value()}%")

    def _export(self) -> None:
        model, inspected = self.model, self.inspection.inspected
        assert inspected
        model.sync(inspected)
        if model.mode == "batch" and model.batch_recordings:
            self._export_batch(inspected.run)
        elif film := model.film:
            number = inspected.source.recording
            name_suffix = "-montage" if film.is_montage else "" if number is None else f"-recording-{number}"
            self._export_one(film, inspected.run.name + name_suffix)
        else:
            self._workspace.notice = Notice(f"There is no video to export. {model.placeholder_text}")

    def _export_one(self, film: Film, name: str) -> None:
        settings, filing = self.model.settings, self._file_commands
        if settings.format == "png":
            if parent := filing.ask_for_folder("Where to make a folder of frames", StandardLocation.MoviesLocation):
                path = unique_path(parent, f"{safe_stem(name)}-frames")
                saved = Notice(f"The frames are saved in {path}", folder=path)
                self._video_export.start(export_film(film, path, settings), lambda: saved)
            return
        suffixes = sorted(VIDEO_SUFFIXES, key=lambda suffix: suffix != settings.suffix)
        if file := filing.ask_for_file("Export video", name, suffixes, StandardLocation.MoviesLocation):
            self.model.update_settings(format=settings.for_file(file).format)
            saved = Notice(f"The video is saved as {file}", folder=file.parent)
            self._video_export.start(export_film(film, file, self.model.settings), lambda: saved)

    def _export_batch(self, run: Run) -> None:
        numbers, settings, problems = self.model.batch_recordings, self.model.settings, []

        def report(number: int, outcome: Path | WorldloomError) -> None:
            if isinstance(outcome, WorldloomError):
                problems.append(f"Recording {number} is left out: {outcome}")

        def outcome() -> Notice:
            saved = f"Filmed {pluralise(len(numbers) - len(problems), 'recording')} in {folder}"
            return Notice(join_truncated([saved, *problems], 4, "\n"), is_warning=bool(problems), folder=folder)

        if folder := self._file_commands.ask_for_folder("Where to put the videos", StandardLocation.MoviesLocation):
            self._video_export.start(export_recordings(run, numbers, folder, settings, report), outcome)
