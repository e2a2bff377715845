import stat
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile, ZipInfo

import pytest

from worldloom.universe import limits, load, read_pack

FILES = read_pack("first_steps").files


@pytest.fixture
def here(tmp_path, monkeypatch):
    (folder := tmp_path / "here").mkdir()
    monkeypatch.chdir(folder)
    return folder


def write_zip(path, entries):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for entry, content in entries.items():
            archive.writestr(entry, content)
    return path


def entry(name, **facts):
    made = ZipInfo(name)
    for fact, value in facts.items():
        setattr(made, fact, value)
    return made


def test_a_zipped_pack_comes_back_byte_for_byte_with_the_actions_that_it_shared(cli, write_pack, here):
    pack = write_pack("shared/café: 2", bars=b"\xef\xbb\xbfbars:\r\n  - {name: energy}\r\n")
    (pack.parent / "global_actions.yaml").write_text("custom_actions: [{name: REST}]")

    cli("zip", pack, "--out", "mine.zip")
    cli("unzip", "mine.zip")

    assert read_pack(here / "mine").files == read_pack(pack).files
    assert load(here / "mine").action_names[-1] == "REST"


@pytest.mark.parametrize("folder", ["", "town/", "town\\"])
def test_zips_made_by_other_programs_are_read(cli, here, folder):
    entries = {folder + file: content for file, content in FILES.items()}
    write_zip(here / "town.zip", entries | {"__MACOSX/town/._bars.yaml": b"x", folder + "README.md": b"Hello"})

    cli("unzip", "town.zip")

    assert {path.name for path in (here / "town").iterdir()} == {*FILES, "README.md"}


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        ("../outside.txt", "would not lie inside"),
        ("a/../../../outside.txt", "would not lie inside"),
        ("..\\outside.txt", "would not lie inside"),
        (".. /outside.txt", "would not lie inside"),
        ("{tmp}/outside.txt", "would not lie inside"),
        ("C:outside.txt", "would not lie inside"),
        ("a/" * 50 + "deep.txt", "too many folders deep"),
        (entry("link", external_attr=stat.S_IFLNK << 16), "is a link"),
        (entry("odd.txt", compress_type=ZIP_BZIP2), "unusual way"),
        ("bars.yaml/inside.txt", "cannot unzip"),
    ],
)
def test_an_entry_that_is_not_a_plain_file_inside_the_folder_refuses_the_whole(cli, here, tmp_path, extra, reason):
    write_zip(here / "bad.zip", {**FILES, extra.format(tmp=tmp_path) if isinstance(extra, str) else extra: b".."})

    assert reason in " ".join(cli("unzip", "bad.zip", status=1).stderr.split())

    assert {path.name for path in tmp_path.rglob("*")} == {"here", "bad.zip"}


@pytest.mark.parametrize(("limit", "value"), [("ARCHIVE_BYTES", 50_000), ("ARCHIVE_ENTRIES", len(FILES))])
def test_an_archive_that_unpacks_to_too_much_is_refused(cli, here, monkeypatch, limit, value):
    write_zip(here / "big.zip", {**FILES, "zeros": bytes(100_000)})
    monkeypatch.setattr(limits, limit, value)

    assert "holds more than" in cli("unzip", "big.zip", status=1).stderr

    assert [path.name for path in here.iterdir()] == ["big.zip"]


def test_what_is_no_zipped_pack_is_explained(cli, here):
    cli("zip", "village")
    (here / "cut.zip").write_bytes((here / "village.zip").read_bytes()[:500])
    write_zip(here / "photos.zip", {"cat.png": b"x"})
    write_zip(here / "empty.zip", {})

    for name, reason in (("cut", "damaged"), ("photos", "one pack"), ("empty", "one pack"), ("absent", "No such")):
        assert reason in " ".join(cli("unzip", f"{name}.zip", status=1).stderr.split())
        assert not (here / name).exists()


def test_neither_command_overwrites_anything(cli, here, write_pack):
    cli("zip", "village")
    zipped, pack = (here / "village.zip").read_bytes(), write_pack()
    before = read_pack(pack)

    assert "exists" in cli("zip", "maze", "--out", "village.zip", status=1).stderr
    assert "exists" in cli("unzip", "village.zip", "--out", pack, status=1).stderr

    assert ((here / "village.zip").read_bytes(), read_pack(pack)) == (zipped, before)
