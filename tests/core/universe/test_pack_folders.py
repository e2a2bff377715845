"""A pack's folder is made whole or not at all, is found wherever an archive has it, and is never left by a link."""

import os
from pathlib import Path
from zipfile import ZipFile

import pytest

from worldloom import WorldloomError
from worldloom.universe import load, read_pack
from worldloom.universe.storage.archive import unzip_pack

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links")


def zipped(path, pack, prefixes, others=()):
    with ZipFile(path, "w") as archive:
        for name in others:
            archive.writestr(name, "")
        for prefix in prefixes:
            for name, content in read_pack(pack).files.items():
                archive.writestr(prefix + name, content)
    return path


@pytest.mark.parametrize(
    ("prefix", "others", "kept"),
    [
        ("./", ["./"], []),
        ("./town/", ["./", "./town/"], []),
        ("town/", [".DS_Store", "Thumbs.db", "town/._bars.yaml", "__MACOSX/town/._bars.yaml"], []),
        ("town/town/", [], []),
        ("a/b/c/", ["README.md", "a/b/training.yaml", "a/b/c/art/map.png"], ["README.md", "art"]),
    ],
)
def test_a_pack_is_found_however_it_was_wrapped(write_pack, tmp_path, prefix, others, kept):
    unzip_pack(zipped(tmp_path / "town.zip", pack := write_pack(), [prefix], others), out := tmp_path / "out")
    assert load(out).hash == load(pack).hash
    assert {path.name for path in out.iterdir()} == {*read_pack(pack).files, *kept}


def test_an_archive_of_several_packs_names_them(write_pack, tmp_path):
    with pytest.raises(WorldloomError, match=r"several.*all/one.*all/two"):
        unzip_pack(zipped(tmp_path / "all.zip", write_pack(), ["all/one/", "all/two/"]), tmp_path / "out")


@posix_only
@pytest.mark.parametrize("name", ["pack/bars.yaml", "pack/training.yaml", "global_actions.yaml"])
def test_a_link_that_leads_out_of_a_pack_is_not_followed(cli, write_pack, tmp_path, name):
    pack, link = write_pack("packs/pack"), tmp_path / "packs" / name
    (secret := tmp_path / "secret").write_text("password: 1234")
    link.unlink(missing_ok=True)
    link.symlink_to(secret)
    for command in (["zip", pack, "--out", tmp_path / "out"], ["new", tmp_path / "out", "--from", pack]):
        assert "link that leads outside" in cli(*command, status=1).stderr
    assert not (tmp_path / "out").exists()


@posix_only
def test_a_link_within_a_pack_is_followed(write_pack):
    meaning = load(pack := write_pack()).hash
    (pack / "bars.yaml").symlink_to((pack / "bars.yaml").rename(pack / "easy-bars.txt").name)
    assert load(pack).hash == meaning


@pytest.mark.parametrize("exists", [False, True])
def test_new_on_a_full_disk_leaves_no_half_pack(cli, tmp_path, monkeypatch, exists):
    room, write = iter([True]), Path.write_bytes

    def until_full(file, content):
        if not next(room, False):
            raise OSError(28, "No space left on device")
        return write(file, content)

    if exists:
        (tmp_path / "town").mkdir()
    monkeypatch.setattr(Path, "write_bytes", until_full)
    assert "No space" in cli("new", tmp_path / "town", status=1).stderr
    assert list(tmp_path.rglob("*")) == [tmp_path / "town"] * exists


def test_new_fills_the_empty_folder_that_the_shell_stands_in(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("new", ".")
    assert Path("bars.yaml").is_file()
