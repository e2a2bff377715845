# PyInstaller's recipe. build.py runs it.
import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata

checkout = Path(SPECPATH).parents[1]
homes = {"worldloom": "core", "worldloom_studio": "studio", "worldloom_resources": "resources"}
extras = [name for name in ("mujoco", "onnx", "onnxruntime") if find_spec(name)]
reported = ["worldloom", "torch", "numpy", "numba", "PySide6-Essentials", "pyqtgraph", "gymnasium", "pydantic"]

# Many modules are imported by name, when they are first needed.
modules = [name for package in (*homes, "gymnasium.envs", "imageio.plugins") for name in collect_submodules(package)]
data = [file for package in (*homes, "gymnasium") for file in collect_data_files(package, excludes=["**/__pycache__"])]
data += [file for name in (*reported, "imageio", "imageio-ffmpeg", *extras) for file in copy_metadata(name)]

analysis = Analysis(
    ["main.py"],
    pathex=[str(checkout / home) for home in homes.values()],
    binaries=collect_dynamic_libs("mujoco", search_patterns=["*.dll", "*.dylib", "*.so", "*.so.*"]) if "mujoco" in extras else [],
    datas=data,
    hiddenimports=[*modules, "qtawesome"],  # for its font
    excludes=["ray", "jax", "jaxlib", "mctx", "stable_baselines3", "tensorboard", "scipy", "pandas", "matplotlib"]
    + ["mypy", "pytest", "hypothesis", "tkinter", "OpenGL", "cuda"],
    module_collection_mode={"worldloom": "py"},  # The kernels' cache is keyed by their source files.
)
icon = None if sys.platform == "linux" else str(checkout / "build" / "worldloom.png")
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="worldloom", icon=icon, upx=False)
folder = COLLECT(program, analysis.binaries, analysis.datas, name="worldloom", upx=False)
if sys.platform == "darwin":
    # The program is also the command line, and PyInstaller takes such a bundle for one without a Dock icon or windows.
    plist = {"LSBackgroundOnly": False, "NSHighResolutionCapable": True}
    BUNDLE(folder, name="Worldloom.app", icon=icon, info_plist=plist)
