"""Redraw docs/images from the real window: `.venv/bin/python docs/screenshots.py`.

It trains the village, and runs the test that walks through docs/first-universe.md.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from worldloom_studio.models.studio import Studio
from worldloom_studio.tools.window_bench import run_until
from worldloom_studio.window import Window

IMAGES = Path(__file__).parent / "images"
WALK_THROUGH = Path(__file__).parents[1] / "tests" / "studio" / "window" / "test_walk_through.py"
SIZE = (1440, 900)
STEPS = 500_000
EDIT = "bars.bars.energy.base_depletion=0.012"


def save(window: Window, name: str) -> None:
    window.refresh()
    QApplication.processEvents()
    IMAGES.mkdir(exist_ok=True)
    window.grab().save(str(IMAGES / name))
    print(IMAGES / name)


def show_training(window: Window) -> None:
    studio = window.studio

    def train(steps: int, **setup: object) -> None:
        studio.change_setup(**setup)
        studio.train(steps)
        run_until(window, lambda: not studio.is_training)

    def is_busy_by_day() -> bool:
        scene = studio.playback.scene
        return scene.step > 24 and 9 <= scene.hour <= 17 and any(place.progress for place in scene.stage.places)

    window.commands.add_curriculum.trigger()
    for seed in (1, 2):
        train(STEPS, seed=seed)
        studio.comparison.toggle(studio.run.path)
    train(STEPS * 4 // 10, seed=3)
    studio.document.set_value(EDIT)
    train(STEPS // 4)
    studio.playback.next_episode()
    deadline = time.monotonic() + 60
    run_until(window, lambda: is_busy_by_day() or time.monotonic() > deadline)
    paused_at, studio.notice = studio.snapshot.steps, None
    studio.train()
    studio.playback.pause()
    run_until(window, lambda: studio.snapshot.steps > paused_at)
    studio.playback.playing = True
    save(window, "train.png")
    studio.open("village")


def show_design(window: Window) -> None:
    window.commands.show_editor("Map")
    window.studio.document.select(("affordances", "affordances", 0))
    settled = time.monotonic() + 1
    run_until(window, lambda: time.monotonic() > settled)
    save(window, "design.png")


def main() -> None:
    subprocess.run([sys.executable, "-m", "pytest", "-q", WALK_THROUGH, f"--pictures={IMAGES}"], check=True)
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
            show_design(window)
        finally:
            window.studio.close()


if __name__ == "__main__":
    main()
