"""A plug-in kind has the hooks that the built-in kinds use."""

from importlib.metadata import EntryPoint

import pytest

from worldloom import WorldloomError, plugins
from worldloom.analysis.episodes import Episode, play_moments
from worldloom.analysis.fates import fate_of
from worldloom.extend import DQNSettings, PPOSettings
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
