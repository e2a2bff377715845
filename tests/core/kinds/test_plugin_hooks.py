"""A plug-in kind has the hooks that the built-in kinds use."""

from dataclasses import replace
from importlib.metadata import EntryPoint

import pytest

from worldloom import WorldloomError, plugins
from worldloom.analysis.episodes import Episode, play_moments
from worldloom.analysis.fates import fate_of
from worldloom.extend import DQNSettings, PPOSettings
from worldloom.precompile import load_kernels
from worldloom.training import Budget, Trainer, evaluate
from worldloom.universe import kinds, load


@pytest.fixture
def nim(monkeypatch):
    point = EntryPoint("nim", "toy_hooks:TAUGHT_NIM", "worldloom.kinds")
    monkeypatch.setitem(plugins.installed_plugins("kinds"), "nim", point)
    kinds.load_kind.cache_clear()
    yield load("nim:one seat")
    kinds.load_kind.cache_clear()


def test_its_shorthand_stands_for_a_pack(nim):
    assert (nim.name, nim.flaw) == ("heap", "one seat")


def test_its_defaults_replace_a_learners_own_and_a_misspelt_one_is_refused(nim):
    assert PPOSettings.for_pack(nim).worlds == 12
    with pytest.raises(WorldloomError, match="gives dqn a setting that it does not have: wrolds"):
        DQNSettings.for_pack(nim)


def test_a_run_imitates_its_teacher_and_its_explainer_words_the_ending(nim, tmp_path):
    with Trainer.start(nim, tmp_path / "run", teacher=True) as trainer:
        while not trainer.has_spent(Budget(steps=3000)):
            next(trainer)
    policy = trainer.policy()

    assert trainer.run.manifest.teacher
    assert evaluate(nim, policy, 6).success_rate == 1
    assert str(fate_of(Episode.of(policy, play_moments(nim, policy)))) == "The game is over: 0 stones are left."


def test_a_teacher_of_several_choices_is_refused_before_a_run_is_made(nim, tmp_path):
    with pytest.raises(WorldloomError, match="only with discrete actions, and those of heap are multi-discrete"):
        Trainer.start(replace(nim, action_choices={"few": 1, "many": 2}), tmp_path / "run", teacher=True)
    assert not (tmp_path / "run").exists()


def test_precompiling_passes_over_a_kind_with_no_kernels_and_refuses_an_unknown_name(nim):
    load_kernels("nim")
    with pytest.raises(WorldloomError, match='"min" is neither'):
        load_kernels("min")
