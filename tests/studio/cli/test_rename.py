import json

from worldloom.universe import load


def test_a_rename_changes_the_packs_files_and_not_the_one_that_it_shares(cli, write_pack, tmp_path):
    shared = "custom_actions:\n  - {name: NAP, effects: {energy: 0.1}}\n"
    (tmp_path / "global_actions.yaml").write_text(shared)
    pack, sibling = write_pack(), write_pack("sibling")

    result = cli("rename", pack, "meter", "energy", "money", "--json")

    assert sorted(json.loads(result.stdout)["files"]) == ["affordances.yaml", "bars.yaml", "global_actions.yaml"]
    assert "must cover a cost" in result.stderr
    assert "its own global_actions.yaml" in result.stderr
    assert (pack / "global_actions.yaml").read_text() == shared.replace("energy", "money")
    assert (tmp_path / "global_actions.yaml").read_text() == shared
    assert [load(folder).contents()["meters"] for folder in (pack, sibling)] == [["money"], ["energy"]]


def test_a_refused_rename_changes_nothing(cli, write_pack):
    pack = write_pack()
    before = load(pack).source.files

    assert "standard variable" in cli("rename", pack, "meter", "energy", "position", status=1).stderr
    assert "make a copy" in cli("rename", "village", "meter", "food", "fuel", status=1).stderr
    cli("rename", pack, "colour", "energy", "fuel", status=2)

    assert load(pack).source.files == before
