"""Build the stand-alone application for this system, as the folder dist/worldloom."""

import shutil
import sys
from pathlib import Path

import PyInstaller.__main__
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
WORK, DIST = CHECKOUT / "build", CHECKOUT / "dist"
ICON = CHECKOUT / "resources" / "worldloom_resources" / "icon.svg"


def main() -> None:
    WORK.mkdir(exist_ok=True)
    _draw_icon(WORK / "worldloom.png")
    PyInstaller.__main__.run([str(HERE / "worldloom.spec"), "--noconfirm", f"--workpath={WORK}", f"--distpath={DIST}"])
    application = DIST / "worldloom"
    shutil.copy(CHECKOUT / "LICENSE", application)
    if sys.platform == "linux":
        shutil.copy(ICON, application / "worldloom.svg")
        for name in ("worldloom.desktop", "add-to-menu.sh"):
            shutil.copy(HERE / name, application)
    print(f"Built {application}")


def _draw_icon(path: Path) -> None:
    """PyInstaller makes the icons of Windows and macOS from a PNG."""
    image = QImage(512, 512, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(ICON)).render(painter)
    image.save(str(path))


if __name__ == "__main__":
    main()
