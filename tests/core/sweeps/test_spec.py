import json
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from worldloom import WorldloomError
from worldloom.runs import compare
from worldloom.sweeps import Sweep, SweepSpec, parse_axis, run_sweep
from worldloom.sweeps.population import exploit_and_explore
from worldloom.sweeps.replace_run import finish_replacement, replacing_run
from worldloom.universe import load

RATE = "brain.optimizer.learning_rate"


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("1e-4,1e-3", ("1e-4", "1e-3")),
        (" a , b ,a,", ("a", "b")),
        ("[64, 64],[128]", ("[64, 64]", "[128]")),
        ("{type: a, size: [1, 2]},'x,y',#ff0000", ("{type: a, size: [1, 2]}", "'x,y'", "#ff0000")),
    ],
)
def test_values_are_split_at_the_commas_between_them(written, values):
    assert parse_axis(f"file.key={written}").values == values


@pytest.mark.parametrize(
    ("written", "middle"), [("0..1", "0.5"), ("2..8", "5"), ("2.0..7", "4.5"), ("1e-4 .. 1e-2 :log", "0.001")]
)
def test_the_middle_of_a_range(written, middle):
    assert parse_axis(f"file.key={written}").value_at(0.5) == middle


@given(
    st.sampled_from(["0.9..0.999", "1..3", "16..512:log", "-1..1.0", "1e-5..0.1:log"]), st.floats(0, 1), st.integers()
)
def test_a_nudged_value_stays_in_its_range(written, share, seed):
    axis = parse_axis(f"file.key={written}")
    assert axis.low <= float(axis.perturb(axis.value_at(share), Random(seed))) <= axis.high


def test_a_grid_gives_every_setting_its_first_seed_first():
    members = SweepSpec(vary=("a.b=1,2", "a.c=x,y,z"), seeds=2, first_seed=5).make_runs("town")
    assert [member.seed for member in members] == [5] * 6 + [6] * 6
    assert len({member.values for member in members}) == 6
    assert members[-1].name == "town-6-seed-6"


def test_random_settings_cover_each_range_and_follow_the_seed():
    def drawn(seed):
        return [
            float(member.values[0])
            for member in SweepSpec(vary=("a.b=0..1",), samples=10, first_seed=seed).make_runs("t")
        ]

    assert sorted(int(10 * value) for value in drawn(0)) == list(range(10))
    assert drawn(0) == drawn(0) != drawn(1)


@pytest.mark.parametrize(
    ("wishes", "message"),
    [
        ({"vary": [RATE]}, "write file.key.path=a,b,c"),
        ({"vary": [f"{RATE}=0.1..0.2"]}, "a grid needs a list"),
        ({"vary": [f"{RATE}=0.2..0.1"], "samples": 2}, "0.2 is not below 0.1"),
        ({"vary": [f"{RATE}=0..1:log"], "samples": 2}, "above 0"),
        ({"vary": [f"{RATE}=1", f"{RATE}=2"]}, "varied twice"),
        ({"vary": ["brain.optimiser.learning_rate=1"]}, 'did you mean "optimizer"'),
        ({"vary": ["bars.bars.energy.initial=0.5,7"]}, "with bars.bars.energy.initial=7: initial must be at most 1"),
        ({"vary": [f"a.{key}=1,2,3,4,5,6,7,8,9" for key in "abcdefghijkl"]}, "a sweep may have 1,000"),
        ({"algo": "pop"}, 'no learner "pop"'),
        ({"vary": ["training.population.num_agents=8,16"], "samples": 2, "rounds": 2}, "num_agents cannot change"),
    ],
)
def test_a_bad_plan_is_refused_before_anything_is_written(tmp_path, wishes, message):
    with pytest.raises(WorldloomError, match=message):
        Sweep.create(tmp_path / "sweep", load("village"), SweepSpec.model_validate(wishes))
    assert not list(tmp_path.iterdir())


def test_a_folder_serves_one_sweep(tmp_path):
    village, plan = load("village"), SweepSpec(vary=(f"{RATE}=0.1,0.2",), steps=10)
    assert Sweep.create(tmp_path / "a", village, plan) == Sweep.create(tmp_path / "a", village, plan)
    with pytest.raises(WorldloomError, match="holds another sweep"):
        Sweep.create(tmp_path / "a", village, SweepSpec(steps=10))
    with pytest.raises(WorldloomError, match="exists already"):
        Sweep.create(tmp_path, village, plan)


def test_the_weak_and_the_failed_copy_the_strong(tmp_path):
    plan = SweepSpec(vary=(f"{RATE}=1e-4..1e-2:log",), samples=8, rounds=3, steps=10)
    sweep = Sweep.create(tmp_path / "a", load("village"), plan)
    for member, score in zip(sweep.runs, [5, 1, 9, 8, None, 2, 3, 4], strict=True):
        member.scores = [score]
    exploit_and_explore(sweep)
    members = Sweep.open(sweep.path).runs
    assert [member.setting for member in members if member.awaits_copy] == [2, 5, 6]
    for member in (member for member in members if member.awaits_copy):
        (model,) = (other for other in members[2:4] if other.name == member.copied[1])
        assert 1.5 < np.exp(abs(np.log(float(member.values[0]) / float(model.values[0])))) < 3.2


def test_a_swap_that_was_cut_short_is_finished(tmp_path, monkeypatch):
    (run := tmp_path / "run").mkdir()
    monkeypatch.setattr("worldloom.sweeps.replace_run.finish_replacement", lambda folder: None)
    with replacing_run(run) as draft:
        (draft / "new").mkdir(parents=True)
    finish_replacement(run)
    assert [path.name for path in tmp_path.rglob("*")] == ["run", "new"]


@pytest.mark.parametrize(("count", "t"), [(2, 12.706), (3, 4.303), (9, 2.306), (21, 2.086), (121, 1.980)])
def test_confidence_follows_students_t(count, t):
    spread = compare.sample_stats(range(count))
    assert spread.margin == pytest.approx(t * spread.deviation / count**0.5, rel=2e-3)


def test_each_whole_number_of_a_range_has_the_same_share():
    axis = parse_axis("file.key=1..4")
    assert [axis.value_at((part + 0.5) / 8) for part in range(8)] == list("11223344")
    assert SweepSpec(vary=("file.key=1..3",), samples=9, seeds=2).run_count() == 6


@pytest.mark.parametrize(
    ("wishes", "reason"),
    [
        ({"vary": ["brain.algorithm=ppo,dqn"], "algo": "ppo"}, "every run is to use PPO"),
        ({"vary": ["training.training.max_episodes=10,300"]}, "share one budget"),
        ({"vary": ["brain.replay.capacity=10000,20000"]}, "never read"),
    ],
)
def test_an_axis_that_would_change_nothing_is_refused(tmp_path, wishes, reason):
    with pytest.raises(WorldloomError, match=reason):
        Sweep.create(tmp_path / "sweep", load("village"), SweepSpec(**wishes))
    assert not (tmp_path / "sweep").exists()


@pytest.mark.parametrize("wishes", [{"algo": "dqn"}, {"vary": ["brain.algorithm=ppo,dqn"]}])
def test_an_axis_counts_if_any_run_reads_it(tmp_path, wishes):
    plan = SweepSpec(**wishes | {"vary": ["brain.replay.capacity=10000,20000", *wishes.get("vary", [])]})
    assert len(Sweep.create(tmp_path / "sweep", load("village"), plan).runs) == plan.run_count()


@pytest.mark.parametrize("changes", [{"scores": [1, 2]}, {"values": ["1"]}, {"name": "village-1-seed-1"}, None])
def test_a_sweep_whose_records_disagree_is_not_opened(tmp_path, changes):
    file = Sweep.create(tmp_path / "sweep", load("village"), SweepSpec(seeds=2)).path / "sweep.json"
    assert len(Sweep.open(file).runs) == 2
    state = json.loads(file.read_text())
    state["members"] = [state["members"][0] | changes, state["members"][1]] if changes else []
    file.write_text(json.dumps(state))
    with pytest.raises(WorldloomError, match="damaged"):
        Sweep.open(file)


def test_a_sweep_does_not_go_on_in_a_pack_that_has_changed(tmp_path):
    sweep = Sweep.create(tmp_path / "sweep", load("village"), SweepSpec(seeds=2))
    bars = sweep.pack_folder / "bars.yaml"
    bars.write_text(bars.read_text().replace("0.016", "0.2"))
    with pytest.raises(WorldloomError, match="changed since the sweep began"):
        next(run_sweep(sweep.path))
