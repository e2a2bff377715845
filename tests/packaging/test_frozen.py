"""Run PyInstaller's recipe against stand-ins for PyInstaller."""

import runpy
import sys
from pathlib import Path
from unittest.mock import MagicMock

RECIPE = Path(__file__).parents[2] / "packaging" / "frozen" / "worldloom.spec"


def test_the_macos_bundle_is_an_application_with_windows(monkeypatch):
    steps = {name: MagicMock() for name in ("Analysis", "PYZ", "EXE", "COLLECT", "BUNDLE")}
    monkeypatch.setitem(sys.modules, "PyInstaller.utils.hooks", MagicMock())
    monkeypatch.setattr(sys, "platform", "darwin")

    runpy.run_path(str(RECIPE), steps | {"SPECPATH": str(RECIPE.parent)})

    assert steps["BUNDLE"].call_args.kwargs["info_plist"]["LSBackgroundOnly"] is False
