"""The Export view: a preview of the video, its settings, and the button that writes it."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar, QSizePolicy

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, CommandButton, ElidedLabel, column, plain_tip, row
from worldloom_studio.editors.parts import holder, remark, scrolling
from worldloom_studio.filing import Place
from worldloom_studio.models.film.booth import Booth
from worldloom_studio.models.film.settings import VIDEO_SUFFIXES
from worldloom_studio.models.film.takes import Film
from worldloom_studio.models.folders import free_path, safe_stem
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.wording import counted, some_of
from worldloom_studio.panels.inspect.view import InspectView
from worldloom_studio.panels.record.export_form import ExportForm
from worldloom_studio.panels.record.export_preview import Preview
from worldloom_studio.render.film import export_film, export_recordings


class ExportView(InspectView):
    """The video export's preview and settings. While it is visible, the window's Export command writes this video."""

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.booth = Booth(self.studio)
        self.preview, self.form = Preview(), ExportForm(commands, self.booth)
        self.summary, self.notices = ElidedLabel(tone="small"), remark(tone="warning")
        self._start = Button("Export", "movie-open-outline", "primary")
        self._start.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._start.setToolTip(plain_tip(f"Write what the preview shows  ({commands.export.keys})"))
        self._start.clicked.connect(commands.export.trigger)
        self._progress, self._percent = QProgressBar(textVisible=False), ElidedLabel(tone="muted", steady_width=36)
        self._progress.setAccessibleName("Progress of the export")
        self._busy = holder(row(self._progress, self._percent, CommandButton(commands.cancel_export), gap=10))
        self._choices = scrolling(self.form)
        self._choices.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        layout = column(self.preview, self.summary, self._choices, self.notices, self._start, self._busy, gap=8)
        layout.setStretchFactor(self._choices, 100)  # The form grows to its full height, then the preview.
        layout.setStretchFactor(self.preview, 1)
        self.setLayout(layout)

    def showEvent(self, event: QShowEvent) -> None:
        self.commands.transport.export_shown = self._export

    def hideEvent(self, event: QHideEvent) -> None:
        self.commands.transport.export_shown = None

    def refresh(self) -> None:
        studio, booth, subject = self.studio, self.booth, self.inspection.subject
        assert subject
        booth.follow(subject)
        self.form.show_choices(subject.run)
        self._choices.setMaximumHeight(self.form.sizeHint().height())
        self.preview.show_film(film := booth.film, booth.settings, booth.step, booth.absence)
        self.summary.setText(booth.summary)
        self.notices.setText(notices := "\n".join(booth.notices))
        self.notices.setVisible(bool(notices))
        what = "frames" if booth.choices.format == "png" else "video"
        what = counted(len(booth.batch), "recording") if booth.mode == "batch" else what
        self._start.relabel(f"Export {what}…", "movie-open-outline")
        self._start.setEnabled(bool(booth.batch if booth.mode == "batch" else film))
        self._start.setVisible(not studio.is_exporting)
        self._busy.setVisible(studio.is_exporting)
        if studio.export and studio.is_exporting:
            self._progress.setValue(round(100 * (studio.export.latest or 0)))
            self._percent.setText(f"{self._progress.value()}%")

    def _export(self) -> None:
        booth, subject = self.booth, self.inspection.subject
        assert subject
        booth.follow(subject)
        if booth.mode == "batch" and booth.batch:
            self._export_batch(subject.run)
        elif film := booth.film:
            number = subject.source.recording
            kind = "-montage" if film.is_montage else "" if number is None else f"-recording-{number}"
            self._export_one(film, subject.run.name + kind)
        else:
            self.studio.notice = Notice(f"There is no video to export. {booth.absence}")

    def _export_one(self, film: Film, name: str) -> None:
        settings, filing = self.booth.settings, self.commands.filing
        if settings.format == "png":
            if parent := filing.ask_for_folder("Where to make a folder of frames", Place.MoviesLocation):
                path = free_path(parent, f"{safe_stem(name)}-frames")
                saved = Notice(f"The frames are saved in {path}", folder=path)
                self.studio.start_export(export_film(film, path, settings), lambda: saved)
            return
        suffixes = sorted(VIDEO_SUFFIXES, key=lambda suffix: suffix != settings.suffix)
        if file := filing.ask_for_file("Export video", name, suffixes, Place.MoviesLocation):
            self.booth.choose(format=settings.for_file(file).format)
            saved = Notice(f"The video is saved as {file}", folder=file.parent)
            self.studio.start_export(export_film(film, file, self.booth.settings), lambda: saved)

    def _export_batch(self, run: Run) -> None:
        numbers, settings, problems = self.booth.batch, self.booth.settings, []

        def report(number: int, outcome: Path | WorldloomError) -> None:
            if isinstance(outcome, WorldloomError):
                problems.append(f"Recording {number} is left out: {outcome}")

        def outcome() -> Notice:
            saved = f"Filmed {counted(len(numbers) - len(problems), 'recording')} in {folder}"
            return Notice(some_of([saved, *problems], 4, "\n"), is_warning=bool(problems), folder=folder)

        if folder := self.commands.filing.ask_for_folder("Where to put the videos", Place.MoviesLocation):
            self.studio.start_export(export_recordings(run, numbers, folder, settings, report), outcome)
