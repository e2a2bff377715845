"""A pack's folder, as the user, other programs and crashes leave it."""

import shutil
from pathlib import Path

import pytest

from worldloom.errors import WorldloomError
from worldloom.universe import editing, read_pack
from worldloom_studio.models.workspace import watcher
from worldloom_studio.models.workspace.atomic_write import write_files
from worldloom_studio.models.workspace.document import Document
from worldloom_studio.models.workspace.preferences import Preferences, PreferenceStore
from worldloom_studio.models.workspace.recovery import CrashRecovery

BARS = "bars:\n  - {name: energy, base_depletion: 0.25}\n"
THEIRS, MINE = BARS + "# theirs\n", BARS + "# mine\n"


@pytest.fixture
def pack(write_pack):
    return write_pack(bars=BARS)


@pytest.fixture
def document(pack):
    return Document(read_pack(pack))


@pytest.fixture
def look(document, monkeypatch):
    """Let the watcher see the folder at rest, and return what it has to say."""
    monkeypatch.setattr(watcher, "_POLL_SECONDS", 0)
    watching = watcher.ExternalChangeWatcher()
    return lambda: " ".join(notice.text for _ in range(2) if (notice := watching.poll(document)))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_opening_and_saving_townlets_packs_changes_no_byte(townlet, tmp_path):
    configs = shutil.copytree(townlet / "configs", tmp_path / "configs", copy_function=shutil.copyfile)
    before, packs = contents(configs), sorted(path.parent for path in configs.rglob("bars.yaml"))
    assert len(packs) > 10

    for number, pack in enumerate(packs):
        document = Document(read_pack(pack))
        document.save_copy(copy := tmp_path / str(number))
        assert read_pack(copy).files == read_pack(pack).files
        document = Document(read_pack(pack))
        for ending in ("# a note", ""):  # Every file is really written: once changed, and once changed back.
            for file in document.files:
                document.set_text(file, document.content(file).removesuffix("# a note") + ending)
            assert document.unsaved_files == document.files
            document.save()

    assert contents(configs) == before


def test_a_save_that_fails_at_its_second_file_puts_the_first_back(pack, monkeypatch):
    before, replace = contents(pack), Path.replace

    def refuse_substrate(path, target):
        if target.name == "substrate.yaml":
            raise PermissionError(13, "Permission denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", refuse_substrate)

    with pytest.raises(PermissionError, match="substrate"):
        write_files({pack / "bars.yaml": b"new", pack / "cues.yaml": b"new", pack / "substrate.yaml": b"new"})

    assert contents(pack) == before


def test_what_another_program_changes_is_reloaded_as_a_step_to_undo(pack, document, look):
    document.put(("substrate", "grid", "width"), 5)
    assert not look()
    (pack / "bars.yaml").write_text(THEIRS)
    (pack / "cascades.yaml").write_text("cascades: []\n")

    assert "bars.yaml, cascades.yaml" in look()

    assert (document.content("bars.yaml"), document.unsaved_files) == (THEIRS, ["substrate.yaml"])
    document.undo()
    assert document.content("bars.yaml") == BARS


def test_the_windows_own_save_is_not_taken_for_another_programs(document, look):
    document.set_text("bars.yaml", MINE)
    document.save()
    document.set_text("bars.yaml", MINE + "# more")

    assert (look(), document.conflicts, len(document.history.done)) == ("", [], 2)


@pytest.mark.parametrize(("keep_mine", "kept"), [(True, MINE), (False, THEIRS)])
def test_a_file_changed_on_both_sides_is_not_saved_until_one_is_chosen(pack, document, keep_mine, kept):
    document.set_text("bars.yaml", MINE)
    (pack / "bars.yaml").write_text(THEIRS)

    with pytest.raises(WorldloomError, match=r"another program changed bars\.yaml"):
        document.save()
    assert (document.content("bars.yaml"), (pack / "bars.yaml").read_text()) == (MINE, THEIRS)
    document.resolve_conflicts(keep_mine=keep_mine)
    document.save()

    assert document.content("bars.yaml") == (pack / "bars.yaml").read_text() == kept


def test_a_folder_that_vanishes_leaves_the_text_open_to_be_saved_elsewhere(pack, document, look, tmp_path):
    shutil.rmtree(pack)

    assert "is gone" in look()

    document.save_copy(tmp_path / "again")
    assert (tmp_path / "again" / "bars.yaml").read_text() == BARS


def test_edits_are_offered_once_their_window_is_gone_and_to_one_window_only(document, tmp_path):
    document.set_text("bars.yaml", MINE + "# 😴: [")
    crashing = CrashRecovery(tmp_path / "recovery")
    assert crashing.save_now(document)
    assert CrashRecovery(tmp_path / "recovery").recoverable == []

    crashing.close()
    later = CrashRecovery(tmp_path / "recovery")

    (leftover,) = later.recoverable
    assert (leftover.edits.edited, leftover.edits.saved) == (document.source, document.store.saved)
    assert CrashRecovery(tmp_path / "recovery").recoverable == []
    later.discard(leftover)
    assert list((tmp_path / "recovery").iterdir()) == []


def test_saving_leaves_nothing_to_recover_and_a_damaged_copy_is_passed_over(document, tmp_path):
    recovery = CrashRecovery(tmp_path / "recovery")
    document.set_text("bars.yaml", MINE)
    recovery.save_now(document)
    document.save()
    recovery.save_now(document)
    recovery.close()
    (tmp_path / "recovery" / "cut.json").write_text('{"format": 1, "ti')

    assert CrashRecovery(tmp_path / "recovery").recoverable == []


@pytest.mark.parametrize("content", [b"", b"\xff\x00", b"[" * 9000, b'{"geometry": "?"}', b'{"format": 2}'], ids=len)
def test_damaged_preferences_give_way_to_the_defaults(tmp_path, content):
    (file := tmp_path / "preferences.json").write_bytes(content)
    memory = PreferenceStore(file)
    assert memory.preferences == Preferences()

    memory.update(theme="light")

    assert PreferenceStore(file).preferences.theme == "light"


def test_two_windows_share_their_recent_packs(tmp_path):
    one, other = PreferenceStore(tmp_path / "preferences.json"), PreferenceStore(tmp_path / "preferences.json")

    for memory, name in ((one, "a"), (other, "b"), (one, "c"), (other, "a")):
        memory.add_recent_pack(Path(name))

    assert [folder.name for folder in other.preferences.recent_packs] == ["a", "c", "b"]


def test_the_draft_of_a_long_file_follows_typing_from_another_thread_but_no_edit_outruns_it(write_pack):
    padding = "# and so on\n" * 3000
    document = Document(read_pack(write_pack(bars=BARS + padding)))
    assert document.draft.pack.bars.bars[0].name == "energy"

    document.set_text("bars.yaml", BARS.replace("energy", "joy") + padding)
    assert document.draft.is_stale
    while document.draft.is_stale:
        pass
    assert document.draft.pack.bars.bars[0].name == "joy"

    document.set_text("bars.yaml", "bars: 3\n" + padding)
    with pytest.raises(WorldloomError, match="has an error"):
        document.put(("bars", "description"), "x")
    assert editing.raw_value(document.source, ("bars", "description")) is None


def test_a_copy_of_the_edits_that_could_not_be_written_is_tried_again(document, tmp_path):
    (folder := tmp_path / "recovery").write_text("in the way")
    recovery = CrashRecovery(folder)
    document.set_text("bars.yaml", MINE)
    assert not recovery.save_now(document)
    assert "would not survive" in recovery.poll(document).text

    folder.unlink()
    assert recovery.save_now(document)
    recovery.close()

    assert [leftover.edits.edited for leftover in CrashRecovery(folder).recoverable] == [document.source]
