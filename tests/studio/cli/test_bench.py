import json

from worldloom_studio.bench import keystrokes, usual
from worldloom_studio.bench.figures import Figure
from worldloom_studio.models import studio


def test_a_figure_is_judged_against_its_bound():
    assert [Figure("speed", value, at_least=5).met for value in (4, 5)] == [False, True]
    assert [Figure("time", value, at_most=1).met for value in (1, 2)] == [True, False]
    assert Figure("peer", 3).met is None


def test_a_benchmark_reports_its_figures_beside_the_baseline(cli, write_pack):
    result = json.loads(cli("bench", "simulation", "--pack", write_pack("mine"), "--json").stdout)

    ours, peers, ratio = result["benchmarks"]["simulation"]
    assert result["pack"] == "mine"
    assert "CartPole" in peers["name"]
    assert ratio["value"] == ours["value"] / peers["value"]
    assert ratio["met"] == (ratio["value"] >= 0.65)


def test_the_typing_benchmark_breaks_and_mends_a_pack_in_the_window(qapp, write_pack, engine, monkeypatch):
    monkeypatch.setattr(keystrokes, "_ROUNDS", 1)
    monkeypatch.setattr(studio, "Engine", lambda: engine)

    broken, mended, slowest = keystrokes.verdicts(write_pack())

    assert 0 < min(broken.value, mended.value) <= slowest.value == max(broken.value, mended.value)


def test_naming_a_pack_leaves_out_the_tasks_that_have_nothing_to_do_with_it():
    assert {"cartpole", "simulation"} <= set(usual(long=False, on_pack=False))
    assert {"cartpole", "simulation"} & set(usual(long=False, on_pack=True)) == {"simulation"}
    assert set(usual(long=True, on_pack=True)) - set(usual(long=False, on_pack=True)) == {"dqn-survival"}


def test_an_unknown_benchmark_or_pack_is_refused_before_any_work(cli):
    assert "simulation" in cli("bench", "nonsense", status=2).output
    assert 'no pack "nowhere"' in cli("bench", "--pack", "nowhere", status=1).output
