"""Redraw docs/images from the real window: `.venv/bin/python docs/screenshots.py`. It trains the village first."""

import os
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from worldloom_studio.models.studio import Studio
from worldloom_studio.panels.text import TextPanel
from worldloom_studio.tools.window_bench import run_until
from worldloom_studio.window import Window

IMAGES = Path(__file__).parent / "images"
SIZE = (1440, 900)
LEARNED = 0.97
"""The share of the lifespan that the agent is trained to reach."""
MOST_TRAINING_SECONDS = 180


def save(window: Window, name: str) -> None:
    window.refresh()
    QApplication.processEvents()
    IMAGES.mkdir(exist_ok=True)
    window.grab().save(str(IMAGES / name))
    print(IMAGES / name)


def show_training(window: Window) -> None:
    studio = window.studio

    def has_learned() -> bool:
        run = studio.snapshot
        return bool(run) and run.metric("survival").last_value > LEARNED * studio.watched_universe.lifespan

    def is_busy_by_day() -> bool:
        scene = studio.playback.scene
        return scene.step > 24 and 9 <= scene.hour <= 17 and any(place.progress for place in scene.stage.places)

    window.commands.train.trigger()
    deadline = time.monotonic() + MOST_TRAINING_SECONDS
    run_until(window, lambda: has_learned() or time.monotonic() > deadline)
    studio.playback.next_episode()
    deadline = time.monotonic() + 60
    run_until(window, lambda: is_busy_by_day() or time.monotonic() > deadline)
    studio.playback.seek(studio.playback.step)
    save(window, "train.png")
    window.commands.train.trigger()


def show_a_mistake(window: Window) -> None:
    studio = window.studio
    studio.document.show("affordances.yaml")
    window.show_perspective("Design")
    editor = next(panel for panel in window.area.panels if isinstance(panel, TextPanel)).editor
    editor.find("money")
    editor.insertPlainText("mony")
    run_until(window, lambda: bool(studio.checker.problems))
    save(window, "design.png")


def main() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    QApplication(["Worldloom"])
    with tempfile.TemporaryDirectory() as home:
        # The status bar shortens the home folder to ~, so the pictures show where runs go for a user.
        os.environ |= {"HOME": home, "USERPROFILE": home, "WORLDLOOM_RUNS": ""}
        window = Window(Studio("village"))
        window.resize(*SIZE)
        window.show()
        try:
            show_training(window)
            show_a_mistake(window)
        finally:
            window.studio.close()


if __name__ == "__main__":
    main()
