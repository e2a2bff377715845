import json

import imageio_ffmpeg
import pytest

SHUFFLED = {
    "bars": {
        "bars": [{"name": "water", "base_depletion": 0.0625}],
        "terminal_conditions": [{"meter": "water", "value": 0}],
    },
    "affordances": {
        "affordances": [
            {"name": "[red]Well", "effect_pipeline": {"on_start": [{"meter": "water", "amount": 0.5}]}},
            {"name": "[b]Statue"},
        ]
    },
    "substrate": {"type": "grid", "grid": {"width": 5, "height": 5}},
    "training": {"curriculum": {"max_steps_per_episode": 40}},
}


def test_the_json_has_the_scores_and_the_findings(cli):
    answer = json.loads(cli("doctor", "loophole", "--json").stdout)

    assert answer["survival"]["random"] < 100
    assert (answer["survival"]["best_constant"], answer["survival"]["planner"]) == (pytest.approx(50, abs=1), 200)
    assert answer["scores"]["random"]["survival"]["low"] < answer["survival"]["random"]
    assert [(each["code"], each["file"]) for each in answer["findings"]] == [("reward-hack", "drive_as_code.yaml")]


def test_a_quick_answer_says_that_it_is_one(cli):
    answer = json.loads(cli("doctor", "loophole", "--quick", "--json", "--set", "bars.bars.food.initial=0.5").stdout)

    assert (answer["complete"], answer["survival"]["best_constant"]) == (False, pytest.approx(25, abs=1))


def test_fix_adds_the_missing_field_to_the_pack(cli, write_pack):
    pack = write_pack(**SHUFFLED)
    first = cli("doctor", pack, "--fix")

    assert "unused: [b]Statue is never worth using\n  --> affordances.yaml:" in first.stdout
    assert "The agent now observes affordance_offsets." in first.stderr
    assert "hidden-state" in first.stdout
    assert "hidden-state" not in cli("doctor", pack).stdout


def test_each_episode_that_is_cited_can_be_filmed(cli, write_pack, tmp_path):
    pack = write_pack(training={"curriculum": {"max_steps_per_episode": 3}})
    answer = json.loads(cli("doctor", pack, "--videos", tmp_path / "films", "--json").stdout)

    assert answer["findings"][0]["video"] == str(tmp_path / "films" / "1-trivial.mp4")
    assert imageio_ffmpeg.count_frames_and_secs(tmp_path / "films" / "planner.mp4")[0] > 3


def test_balance_lists_and_varies_a_number(cli):
    address = "bars.bars.food.base_depletion"
    assert f"{address} = 0.02\n" in cli("doctor", "loophole", "--numbers").stdout

    options = "--balance", address, "--range", "-0.96:1", "--points", 3
    points = json.loads(cli("doctor", "loophole", *options, "--json").stdout)["points"]

    assert [(point["value"], point["survival"].get("planner")) for point in points] == [
        (-0.96, None),
        (0.02, 200),
        (1, 1),
    ]
    assert "0.02 (now)" in cli("doctor", "loophole", *options).stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["gym:CartPole-v1"], 1, "examines towns"),
        (["village", "--fix"], 1, "never changed"),
        (["village", "--balance", "bars.bars.enrgy.initial"], 1, 'did you mean "energy"'),
        (["village", "--balance", "brain.optimizer.learning_rate"], 1, "not a number that bears"),
        (["village", "--balance", "bars.bars.energy.initial", "--range", "1:0"], 2, "rising"),
        (["village", "--range", "0:1"], 2, "go with --balance"),
    ],
)
def test_a_mistake_is_explained(cli, arguments, status, message):
    assert message in cli("doctor", *arguments, status=status).stderr
