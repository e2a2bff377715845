"""The registry of kinds."""

import subprocess
import sys
from zipfile import ZipFile

import pytest

from worldloom import WorldloomError
from worldloom.universe.kinds import built_in_kinds, load_kind
from worldloom.universe.storage.archive import unzip_pack


def test_each_required_file_of_a_built_in_kind_leads_to_it():
    assert all(load_kind(stem) is kind for kind in built_in_kinds() for stem in kind.required)


def test_compiling_a_pack_loads_no_other_kind_and_no_heavy_library():
    script = "import sys; from worldloom.universe import load; load('village'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()

    assert {name.split(".")[2] for name in modules if name.startswith("worldloom.kinds.")} == {"town"}
    assert not {"torch", "numba"} & set(modules)


def test_a_zip_with_no_pack_is_told_the_files_of_every_kind(tmp_path):
    with ZipFile(tmp_path / "notes.zip", "w") as archive:
        archive.writestr("notes.yaml", "a: 1")

    with pytest.raises(WorldloomError) as refusal:
        unzip_pack(tmp_path / "notes.zip", tmp_path / "out")

    assert all(f"{stem}.yaml" in str(refusal.value) for kind in built_in_kinds() for stem in kind.required)
