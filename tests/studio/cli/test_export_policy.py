import pytest
import torch

import worldloom


def test_the_policy_of_the_chosen_checkpoint_is_written_in_every_format(cli, trained, tmp_path):
    pytest.importorskip("onnxruntime")
    run, files = trained("dqn"), {kind: tmp_path / f"policy.{kind}" for kind in ("onnx", "safetensors", "c")}
    options = [word for kind, file in files.items() for word in (f"--{kind}", file)]

    result = cli("export", run.path, *options, "--checkpoint", 0)

    assert result.stdout.count("at step 0") == 3
    assert all(run.universe().hash.encode() in file.read_bytes() for file in files.values())
    exported, first, newest = (
        worldloom.load_policy(*source).network.normaliser.mean for source in ([files["safetensors"]], [run, 0], [run])
    )
    assert torch.equal(exported, first)
    assert not torch.equal(exported, newest)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--safetensors", "policy.safetensors", "--c", "policy.c"], "recurrent"),
        (["--onnx", "policy.c"], "must end in .onnx"),
        (["--safetensors", "nowhere/policy.safetensors"], "cannot write"),
        (["--safetensors", "policy.safetensors", "--checkpoint", 7], "no checkpoint 7"),
    ],
)
def test_a_refusal_is_explained_and_writes_nothing(cli, trained, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    assert message in cli("export", trained("recurrent").path, *options, status=1).stderr
    assert not list(tmp_path.iterdir())


def test_a_c_file_replaces_an_earlier_export_but_never_the_users_own_program(cli, trained, tmp_path):
    run, policy, game = trained("ppo").path, tmp_path / "policy.c", tmp_path / "game.c"
    game.write_text(program := "int main(void) { return 0; }")
    cli("export", run, "--c", policy, "--checkpoint", 0)
    earlier = policy.read_text()

    assert cli("export", run, "--c", policy).stderr == ""
    assert "left as it is" in cli("export", run, "--c", game, status=1).stderr
    assert policy.read_text() != earlier
    assert game.read_text() == program
