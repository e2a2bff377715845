"""Redraw docs/images from the real window: `.venv/bin/python docs/screenshots.py`.

It trains the village and Connect Four, and runs the test that walks through docs/tutorial.md.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from worldloom_studio.bench.window.measure import run_until
from worldloom_studio.cli import app
from worldloom_studio.models.inspect.inspection import EpisodeSource
from worldloom_studio.models.studio import Studio
from worldloom_studio.ui.shell.main_window import MainWindow
from worldloom_studio.ui.sweeps import SweepDialog

IMAGES = Path(__file__).parent / "images"
WALK_THROUGH = Path(__file__).parents[1] / "tests" / "studio" / "ui" / "shell" / "test_walk_through.py"
SIZE = (1440, 900)
STEPS = 1_000_000
SELF_PLAY_STEPS = 30_000
FILMED_STEPS = 48
RECORDING = "training.recording={enabled: true, criteria: {periodic: {enabled: true, interval: 1}}}"
EDIT = "bars.bars.energy.base_depletion=0.012"


def save(window: MainWindow, name: str, settling_seconds: float = 0) -> None:
    settled = time.monotonic() + settling_seconds
    run_until(window, lambda: time.monotonic() >= settled)
    window.refresh()
    QApplication.processEvents()
    IMAGES.mkdir(exist_ok=True)
    window.grab().save(str(IMAGES / name))
    print(IMAGES / name)


def show_training(window: MainWindow) -> None:
    studio = window.studio

    def train(steps: int, **setup: object) -> None:
        studio.training.change_setup(**setup)
        studio.training.train(steps)
        run_until(window, lambda: not studio.training.is_training)

    def is_busy_by_day() -> bool:
        scene = studio.live_preview.playback.scene
        return scene.step > 24 and 9 <= scene.hour <= 17 and any(place.progress for place in scene.stage.places)

    studio.workspace.document.apply_override(RECORDING)
    window.commands.training.add_curriculum.trigger()
    for seed in (1, 2):
        train(STEPS, seed=seed)
        studio.comparison.toggle(studio.training.run.path)
    train(STEPS * 6 // 10, seed=3)
    studio.workspace.document.apply_override(EDIT)
    train(STEPS // 4)
    studio.live_preview.playback.next_episode()
    deadline = time.monotonic() + 60
    run_until(window, lambda: is_busy_by_day() or time.monotonic() > deadline)
    paused_at, studio.workspace.notice = studio.training.snapshot.steps, None
    studio.training.train()
    studio.live_preview.playback.pause()
    run_until(window, lambda: studio.training.snapshot.steps > paused_at)
    studio.live_preview.playback.playing = True
    save(window, "train.png")
    train(STEPS)
    studio.workspace.notice = None


def show_a_death(window: MainWindow) -> None:
    """Of the last checkpoint that still dies."""
    inspection, run = window.studio.inspection, window.studio.training.run
    window.commands.navigation.perspective_requested.emit("Inspect")
    for checkpoint in reversed(run.checkpoints()):
        inspection.set_source(source := EpisodeSource(checkpoint=checkpoint.steps))
        run_until(window, lambda source=source: inspection.inspected and inspection.inspected.source == source)
        if inspection.inspected.episode.scenes[-1].died:
            break
    inspection.timeline.seek(inspection.timeline.last_index * 2 // 3)
    save(window, "inspect.png", settling_seconds=3)


def show_recordings(window: MainWindow) -> None:
    inspection, run = window.studio.inspection, window.studio.training.run
    window.commands.navigation.perspective_requested.emit("Record")
    inspection.set_source(source := EpisodeSource(recording=run.recordings()[-1].record.number))
    run_until(window, lambda: inspection.inspected.source == source)
    inspection.timeline.seek(FILMED_STEPS // 2)
    save(window, "record.png", settling_seconds=3)


def film(window: MainWindow) -> None:
    options = f"--size 960x540 --overlays meters,actions,network --from 24 --to {24 + FILMED_STEPS} --speed 5"
    run = window.studio.training.run.path
    app(["export", str(run), "--video", str(IMAGES / "village.gif"), *options.split()], standalone_mode=False)


def show_design(window: MainWindow) -> None:
    window.studio.workspace.open("village")
    window.commands.navigation.show_editor("Map")
    window.studio.workspace.document.select(("affordances", "affordances", 0))
    run_until(window, lambda: window.studio.doctor.diagnosis and window.studio.doctor.diagnosis.is_final)
    save(window, "design.png", settling_seconds=1)


def show_search(window: MainWindow) -> None:
    studio = window.studio
    studio.workspace.open("connect4")
    studio.training.train(SELF_PLAY_STEPS)
    run_until(window, lambda: studio.training.snapshot and not studio.training.is_training)
    window.commands.navigation.perspective_requested.emit("Inspect")
    run_until(
        window, lambda: studio.inspection.inspected and studio.inspection.inspected.run.path == studio.training.run.path
    )
    next(panel for panel in window.area.panels if panel.title == "Fate").show_view("Elo")
    run_until(window, lambda: studio.elo.ratings and not studio.elo.is_running)
    studio.inspection.timeline.seek(min(5, studio.inspection.timeline.last_index - 1))
    studio.workspace.notice = None
    save(window, "search.png", settling_seconds=1)

    window.commands.navigation.play.trigger()
    table = next(panel for panel in window.area.panels if panel.title == "Editors").editor
    table.shows_visits.setChecked(True)
    for column in (3, 2, 4):
        table.view.action_picked.emit(column)
        run_until(window, lambda: table.match.is_users_turn)
    save(window, "match.png", settling_seconds=1)


def show_ragdoll(window: MainWindow) -> None:
    studio = window.studio
    studio.workspace.open("ragdoll")
    window.commands.navigation.perspective_requested.emit("Train")
    studio.shared_camera.camera = studio.shared_camera.camera.with_aid_toggled("ghost").with_aid_toggled("contacts")
    run_until(
        window,
        lambda: (
            studio.live_preview.playback.universe.name == "ragdoll" and studio.live_preview.playback.step > FILMED_STEPS
        ),
    )
    studio.workspace.notice = None
    save(window, "ragdoll.png")


def show_a_sweep(window: MainWindow) -> None:
    window.studio.workspace.open("village")
    window.commands.sweep.trigger()
    tool = window.findChild(SweepDialog)
    tool.form.add_axis("brain.optimizer.learning_rate")
    tool.form.axes[0].values.setText("3e-4, 1e-3, 3e-3")
    tool.form.unit.picked.emit("steps")
    tool.start_button.click()
    run_until(window, lambda: tool.status.text().startswith("Done"))
    tool.grab().save(str(IMAGES / "sweep.png"))


def main() -> None:
    subprocess.run([sys.executable, "-m", "pytest", "-q", WALK_THROUGH, f"--pictures={IMAGES}"], check=True)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    QApplication(["Worldloom"])
    with tempfile.TemporaryDirectory() as home:
        # The status bar shortens the home folder to ~, so the pictures show where runs go for a user.
        os.environ |= {"HOME": home, "USERPROFILE": home, "WORLDLOOM_RUNS": ""}
        window = MainWindow(Studio("village"))
        window.resize(*SIZE)
        window.show()
        try:
            for take in (show_training, show_a_death, show_recordings, film, show_design, show_search, show_ragdoll):
                take(window)
            show_a_sweep(window)
        finally:
            window.studio.close()


if __name__ == "__main__":
    main()
