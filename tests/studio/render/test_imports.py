import re
from pathlib import Path

from worldloom_studio import render


def test_rendering_uses_no_widget():
    """import-linter sees PySide6 as one package, so it cannot tell QtWidgets from QtGui."""
    sources = (path.read_text(encoding="utf-8") for path in Path(render.__file__).parent.rglob("*.py"))

    lines = {line for source in sources for line in re.findall(r".*import.*QtWidgets.*|.*QtWidgets.*import.*", source)}

    assert lines == {"from PySide6.QtWidgets import QApplication"}
