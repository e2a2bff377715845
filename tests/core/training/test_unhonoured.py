import pytest

import worldloom
from worldloom.universe import load


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("brain.architecture={type: dueling, dueling: {shared_layers: [8]}}", "architecture.type"),
        ("brain.architecture={type: recurrent, recurrent: {lstm: {hidden_size: 8}}}", "architecture.type"),
        ("brain.replay.prioritized=true", "replay.prioritized"),
        ("drive_as_code.drive_as_code.intrinsic.strategy=rnd", "intrinsic.strategy"),
        ("drive_as_code.drive_as_code.composition.log_modifiers=true", "composition.log_modifiers"),
        ("training.curriculum.entropy_gate=0.5", "training.curriculum"),
        ("training.exploration.embed_dim=8", "training.exploration"),
        ("training.recording.enabled=true", "training.recording"),
        ("training.training.device=cuda", "training.device"),
    ],
)
def test_a_setting_that_is_not_honoured_warns_and_still_trains(tmp_path, write_pack, setting, named):
    with pytest.warns(UserWarning, match=f"{named} is not yet honoured"):
        run = worldloom.train(write_pack(), tmp_path / "run", steps=256, overrides=[setting])
    assert run.checkpoint().steps == 256


def test_switching_such_settings_off_gives_no_warning(write_pack):
    training = {
        "curriculum": {"max_steps_per_episode": 9},
        "recording": {"enabled": False},
        "training": {"device": "cpu"},
    }
    universe = load(write_pack(training=training, brain={"replay": {"prioritized": False}}))
    assert "NOT-HONOURED" not in [warning.code for warning in universe.warnings]
