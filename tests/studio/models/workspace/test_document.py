import codecs
import errno
import os
from pathlib import Path

import pytest

from worldloom.errors import WorldloomError
from worldloom.kinds.town.kind import TOWN
from worldloom.universe import check, limits, read_pack
from worldloom_studio.models.workspace.document import Document

BARS = "bars:\n  - name: energy  # 😴\n    base_depletion: 0.25\n"


@pytest.mark.parametrize(
    ("bom", "encoding", "newline"),
    [(b"", "utf-8", "\n"), (codecs.BOM_UTF8, "utf-8", "\r\n"), (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n")],
)
def test_saving_keeps_the_encoding_and_line_endings(write_pack, bom, encoding, newline):
    def stored(text):
        return bom + text.replace("\n", newline).encode(encoding)

    pack = write_pack(bars=stored(BARS))
    document = Document(read_pack(pack))

    document.set_text("bars.yaml", document.content("bars.yaml").replace("0.25", "0.5"))
    document.save()

    assert (pack / "bars.yaml").read_bytes() == stored(BARS.replace("0.25", "0.5"))
    assert document.unsaved_files == []
    assert sorted(path.name for path in pack.iterdir()) == ["affordances.yaml", "bars.yaml", "substrate.yaml"]


def test_typing_the_saved_text_back_leaves_nothing_to_save_even_with_mixed_line_endings(write_pack):
    document = Document(read_pack(write_pack(bars=BARS.replace("\n", "\r\n", 1))))

    document.set_text("bars.yaml", BARS + "#")
    assert document.unsaved_files == ["bars.yaml"]
    document.set_text("bars.yaml", BARS)

    assert document.unsaved_files == []


def test_going_back_to_the_first_text_after_a_save_is_an_edit(write_pack):
    document = Document(read_pack(write_pack(bars=BARS)))
    document.set_text("bars.yaml", BARS + "#")
    document.save()

    document.set_text("bars.yaml", BARS)

    assert document.unsaved_files == ["bars.yaml"]
    assert document.content("bars.yaml") == BARS


def test_a_full_disk_harms_neither_the_file_nor_the_edits(write_pack, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    pack = write_pack(bars=BARS)
    document = Document(read_pack(pack))
    document.set_text("bars.yaml", "bars: []\n")
    monkeypatch.setattr(os, "fsync", full)

    with pytest.raises(WorldloomError, match=r"bars\.yaml: No space left"):
        document.save()

    assert (pack / "bars.yaml").read_text(encoding="utf-8") == BARS
    assert document.unsaved_files == ["bars.yaml"]
    assert len(list(pack.iterdir())) == 3


def test_a_read_only_file_is_not_replaced(write_pack, monkeypatch):
    pack = write_pack(bars=BARS)
    (pack / "bars.yaml").chmod(0o444)
    monkeypatch.setattr(os, "access", lambda path, _: bool(Path(path).stat().st_mode & 0o200))  # even for root
    document = Document(read_pack(pack))
    document.set_text("bars.yaml", "bars: []\n")

    with pytest.raises(WorldloomError, match=r"bars\.yaml: the file is read-only"):
        document.save()

    assert (pack / "bars.yaml").read_text(encoding="utf-8") == BARS
    assert document.content("bars.yaml") == "bars: []\n"


def test_a_shared_file_is_saved_where_it_came_from(write_pack, tmp_path):
    (tmp_path / "global_actions.yaml").write_text("custom_actions: []\n")
    document = Document(read_pack(write_pack()))

    document.set_text("global_actions.yaml", "custom_actions: []  # none\n")
    document.save()

    assert "# none" in (tmp_path / "global_actions.yaml").read_text()


def test_a_copy_of_a_bundled_universe_becomes_the_document(tmp_path):
    document = Document(read_pack("village"))
    assert document.saves_as_copy
    document.set_text("bars.yaml", "# mine\n" + document.content("bars.yaml"))

    document.save_copy(tmp_path / "new" / "mine")

    assert not document.saves_as_copy
    assert document.source.name == "mine"
    assert read_pack(tmp_path / "new" / "mine").files == document.source.files
    assert not read_pack("village").files["bars.yaml"].startswith(b"# mine")


def test_a_copy_never_overwrites_a_folder_in_use(write_pack):
    other = write_pack(bars=BARS)

    with pytest.raises(WorldloomError, match="Cannot save"):
        Document(read_pack("village")).save_copy(other)

    assert (other / "bars.yaml").read_text(encoding="utf-8") == BARS


@pytest.mark.parametrize("content", [b"bars: \xff\xfe\xfa", b"#" * (limits.FILE_BYTES + 9)], ids=["binary", "huge"])
def test_a_file_that_saving_would_damage_cannot_be_edited(write_pack, content):
    assert not Document(read_pack(write_pack(bars=content))).is_editable("bars.yaml")


def test_every_file_that_can_be_added_compiles_without_a_problem(write_pack):
    document = Document(read_pack(write_pack(affordances=None, substrate=None)))

    for file in document.missing_files:
        document.add_file(file)

    assert [Path(file).stem for file in document.files] == list(TOWN.schemas)
    assert check(document.source).diagnostics == ()
