import inspect
import json
import sys

import pytest

from worldloom.agents.ppo.learner import PPO
from worldloom_studio.bench.runner import benchmark_function, run_benchmark
from worldloom_studio.bench.speed import inference, profile
from worldloom_studio.bench.window import keystrokes, scrubbing
from worldloom_studio.models import studio
from worldloom_studio.models.benchmark.catalogue import BENCHMARKS, default_benchmarks
from worldloom_studio.models.benchmark.measurement import BenchmarkSkipped, Measurement


def test_a_figure_is_judged_against_its_bound():
    assert [Measurement("speed", value, at_least=5).met for value in (4, 5)] == [False, True]
    assert [Measurement("time", value, at_most=1).met for value in (1, 2)] == [True, False]
    assert Measurement("peer", 3).met is None


def test_every_benchmark_names_a_function_of_a_pack():
    parameters = {name: len(inspect.signature(benchmark_function(name)).parameters) for name in BENCHMARKS}

    assert parameters == dict.fromkeys(BENCHMARKS, 1)


def test_a_benchmark_reports_its_figures_beside_the_baseline(cli, write_pack):
    result = json.loads(cli("bench", "simulation", "--pack", write_pack("mine"), "--json").stdout)

    ours, peers, ratio, *_ = result["benchmarks"]["simulation"]
    assert result["pack"] == "mine"
    assert "CartPole" in peers["name"]
    assert ratio["value"] == ours["value"] / peers["value"]
    assert ratio["met"] == (ratio["value"] >= 0.65)


def test_the_typing_benchmark_breaks_and_mends_a_pack_in_the_window(qapp, write_pack, engine, monkeypatch):
    monkeypatch.setattr(keystrokes, "_ROUNDS", 1)
    monkeypatch.setattr(studio, "EngineLoader", lambda: engine)

    broken, mended, slowest = keystrokes.diagnostics_latency(write_pack())

    assert 0 < min(broken.value, mended.value) <= slowest.value == max(broken.value, mended.value)


def test_the_scrubbing_benchmark_opens_only_the_tabs_that_the_pack_has(qapp, write_pack, engine, monkeypatch):
    for name in ("_TRAINING_SECONDS", "_SETTLING_SECONDS", "_SCRUBBING_SECONDS"):
        monkeypatch.setattr(scrubbing, name, 0.1)
    monkeypatch.setattr(studio, "EngineLoader", lambda: engine)

    titles = {title for figure in scrubbing.frame_rate(write_pack()) for title in figure.name.split(", ")}

    assert {"Habits", "Gradients", "What if", "Deaths"} <= titles
    assert not {"Elo", "Search", "Model"} & titles


def test_a_benchmark_that_does_not_fit_the_pack_says_so(cli):
    result = json.loads(cli("bench", "dqn", "--pack", "gym:Pendulum-v1", "--json").stdout)

    assert result["benchmarks"] == {"dqn": []}
    assert "for towns" in result["skipped"]["dqn"]


def test_a_missing_peer_is_a_reason_to_skip(monkeypatch):
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    monkeypatch.setattr("worldloom_studio.bench.learning.towns._speed", lambda *_, **__: 7.0)
    figures = run_benchmark("ppo", "village")

    assert next(figures).value == 7
    with pytest.raises(BenchmarkSkipped, match=r"worldloom\[bench\]"):
        next(figures)


@pytest.mark.parametrize("strategy", ["none", "icm"])
def test_the_profile_shares_out_all_of_trainings_time_and_leaves_no_timer_behind(write_pack, monkeypatch, strategy):
    monkeypatch.setattr(profile, "_WARM_UP_SECONDS", 0)
    monkeypatch.setattr(profile, "_SECONDS", 0)
    reward = {"drive_as_code": {"intrinsic": {"strategy": strategy}}}
    pack, act = write_pack(drive_as_code=reward, training={"population": {"num_agents": 8}}), PPO.act

    *phases, _ = profile.phases(pack)

    shares = {phase.name: phase.value for phase in phases}
    assert sum(shares.values()) == pytest.approx(100)
    assert (shares.pop("novelty") > 0) == (strategy != "none")
    assert [name for name, share in shares.items() if share > 0] == ["simulation", "acting", "learning", "bookkeeping"]
    assert PPO.act is act


def test_a_decision_is_timed_in_every_way_that_is_at_hand(write_pack, monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.setattr(inference, "_DECISIONS", 3)
    monkeypatch.setattr("shutil.which", lambda program: None)
    figures = []

    with pytest.raises(BenchmarkSkipped, match="needs a compiler"):
        figures.extend(inference.latency(write_pack()))

    assert [figure.name.split(":")[0] for figure in figures] == ["Policy.act", "onnxruntime"] * 2
    assert ["recurrent" in figure.name for figure in figures] == [False, False, True, True]


def test_naming_a_pack_leaves_out_the_tasks_that_have_nothing_to_do_with_it():
    assert {"cartpole", "simulation"} <= set(default_benchmarks(long=False, on_pack=False))
    assert {"cartpole", "simulation"} & set(default_benchmarks(long=False, on_pack=True)) == {"simulation"}
    assert set(default_benchmarks(long=True, on_pack=True)) - set(default_benchmarks(long=False, on_pack=True)) == {
        "dqn-survival",
        "soak",
    }


def test_an_unknown_benchmark_or_pack_is_refused_before_any_work(cli):
    assert "simulation" in cli("bench", "nonsense", status=2).output
    assert 'no pack "nowhere"' in cli("bench", "--pack", "nowhere", status=1).output
