"""A learner's own section of brain.yaml works like a built-in one. The learner is the sample in the manual."""

import re
import subprocess
import sys
from importlib.metadata import EntryPoint
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from worldloom import WorldloomError, plugins
from worldloom.extend import BrainFile, LearnerSection, LearnerSettings, PPOSettings
from worldloom.runs import Run
from worldloom.runs.conditions import RunConditions
from worldloom.training import Budget, Trainer, evaluate, load_policy, train
from worldloom.universe import check, load
from worldloom.universe.findings import Findings
from worldloom.universe.parse import parse_pack
from worldloom.universe.relevance.overrides import ignored_addresses
from worldloom.universe.schema.json_schema import json_schemas
from worldloom_studio.models.design.completion import completions_at
from worldloom_studio.models.design.network import hyperparameters
from worldloom_studio.models.design.network.learner_preview import preview_learner

MANUAL = Path(__file__).parents[3] / "docs" / "guides" / "extending.md"
SMALL = ["training.population.num_agents=4", "training.training.batch_size=16", "brain.ppo.horizon=4"]
NAMED = [*SMALL, "brain.algorithm=clipped"]
LIMIT = "brain.clipped.reward_limit"


@pytest.fixture
def install(monkeypatch):
    def add(name, target):
        point = EntryPoint(name, target, "worldloom.learners")._for(
            SimpleNamespace(name=f"worldloom-{name}", version="1.0")
        )
        monkeypatch.setitem(plugins.installed_plugins("learners"), name, point)

    return add


@pytest.fixture(autouse=True)
def sample(install, monkeypatch, tmp_path):
    chapter = MANUAL.read_text().partition("### Its own settings")[2]
    (tmp_path / "clipped_ppo.py").write_text(re.search(r"```python\n(.*?)```", chapter, re.DOTALL)[1])
    monkeypatch.syspath_prepend(tmp_path)
    install("clipped", "clipped_ppo:ClippedPPO")
    yield
    sys.modules.pop("clipped_ppo", None)


def stages(*overrides):
    return f"training.curriculum.stages=[{', '.join(f'{{overrides: {each}}}' for each in overrides)}]"


def first_error(overrides, pack="village"):
    return next(each for each in check(pack, overrides).diagnostics if each.severity == "error")


def reward_scale_after(trainer, steps):
    while not trainer.has_spent(Budget(steps=steps)):
        next(trainer)
    return trainer.policy().reward_scale


def test_a_plug_in_is_loaded_only_for_a_pack_that_mentions_it():
    plain = load("village", SMALL)
    preview_learner(plain)
    assert "clipped_ppo" not in sys.modules
    assert load("village", [*SMALL, f"{LIMIT}=2"]).hash != plain.hash
    assert load("village", [*SMALL, "brain.clipped={}"]).hash == plain.hash


def test_compiling_a_pack_loads_neither_torch_nor_numba():
    code = "import sys, worldloom.universe as u; u.load('tictactoe'); assert not {'torch', 'numba'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_wrong_key_or_value_is_reported_at_its_line():
    misspelt, negative = first_error(["brain.clipped={reward_limt: 1}"]), first_error([f"{LIMIT}=-1"])
    assert (misspelt.code, misspelt.file, misspelt.hint) == (
        "UNKNOWN_KEY",
        "brain.yaml",
        'did you mean "reward_limit"?',
    )
    assert negative.message == "reward_limit must be above 0, not -1"
    assert "reward_limit" in negative.excerpt


def test_the_section_counts_only_for_its_learner():
    universe = load("village", [f"{LIMIT}=2"])
    assert ignored_addresses(universe, [LIMIT], "ppo") == [LIMIT]
    assert ignored_addresses(universe, [LIMIT, "brain.ppo.gamma", "brain.replay"], "clipped") == ["brain.replay"]


def test_a_value_reaches_the_learner_and_tells_runs_apart(tmp_path):
    scales, conditions = [], []
    for limit in (0.001, 5):
        with Trainer.start(
            load("gym:CartPole-v1", [*SMALL, f"{LIMIT}={limit}"]), tmp_path / f"{limit}", "clipped"
        ) as run:
            scales.append(reward_scale_after(run, 64))
        conditions.append(RunConditions.of(run.run))
    assert scales[0] < scales[1] / 10
    assert [change.path for change in conditions[0].changed_settings(conditions[1])] == ["reward_limit"]


def test_an_edit_and_a_stage_reach_the_learner_and_survive_resuming(tmp_path):
    with Trainer.start(load("village", [*NAMED, stages(f"{{{LIMIT}: 3}}")]), tmp_path / "run") as trainer:
        reward_scale_after(trainer, 16)
        assert trainer._loop.learner.settings.reward_limit == 3
        trainer.apply(load("village", [*NAMED, stages(f"{{{LIMIT}: 4}}")]))
        reward_scale_after(trainer, 48)
        assert trainer._loop.learner.settings.reward_limit == 4
    with Trainer.resume(tmp_path / "run") as resumed:
        assert resumed._loop.learner.settings.reward_limit == 4


def test_the_section_is_in_the_schema_the_completions_and_the_network_tab():
    section = json_schemas({"brain": BrainFile})["brain"]["$defs"]["ClippedSection"]
    assert "clipped to" in section["properties"]["reward_limit"]["description"]

    universe, text = load("village", NAMED), "clipped:\n  rew"
    found = completions_at(universe.source.kind.schemas["brain"], text, len(text), {})
    assert "reward_limit" in repr(found)

    pack, plan = parse_pack(Findings(universe.source)), preview_learner(universe).plan
    groups = {group.title: group.keys for group in hyperparameters.settings_pages(pack, plan)["Learning"]}
    assert groups["Clipped"] == ("reward_limit",)
    assert hyperparameters.effective_pack(pack, plan).brain.clipped.reward_limit == 1


def test_a_missing_plug_in_is_named_and_its_run_can_still_be_evaluated(tmp_path):
    for name, overrides in (("chosen", SMALL), ("named", NAMED)):
        train("village", tmp_path / name, algo="clipped", steps=16, overrides=overrides)
    with patch.dict(plugins.installed_plugins("learners"), clear=True):
        chosen = Run.open(tmp_path / "chosen")
        assert evaluate(chosen.universe(), load_policy(chosen.path), 1).success_rate >= 0
        for attempt in (lambda: Trainer.resume(chosen.path), Run.open(tmp_path / "named").universe):
            with pytest.raises(WorldloomError, match="install worldloom-clipped"):
                attempt()
        for override in ("brain.algorithm=clipped", f"{LIMIT}=1"):
            with pytest.raises(WorldloomError, match='"clipped" is a plug-in\'s learner, install'):
                load("village", [override])


class Extra(LearnerSection):
    bonus: float | None = None


class Unconnected(PPOSettings):
    sections = {"own": Extra}


class Misnamed(PPOSettings):
    sections = {"extra": Extra}
    bonus: float = 0


class Direct(LearnerSettings):
    sections = {"own": Extra}
    fixed_fields = (*LearnerSettings.fixed_fields, "bonus")
    bonus: float = 0


@pytest.mark.parametrize(
    ("target", "cause"), [("Unconnected", "own.bonus sets nothing"), ("Misnamed", 'section "extra"'), ("Nil", "failed")]
)
def test_a_wrongly_declared_learner_is_a_diagnostic(install, target, cause):
    install("own", f"{__name__}:{target}")
    assert cause in first_error(["brain.algorithm=own"]).message


def test_a_stage_that_names_a_broken_plug_in_is_a_diagnostic(install):
    install("own", f"{__name__}:Nil")
    assert "failed to load" in first_error([stages("{brain.own.bonus: 1}")]).message


def test_a_direct_subclass_of_the_settings_needs_no_methods(install):
    install("own", f"{__name__}:Direct")
    assert Direct.for_pack(load("village", ["brain.own.bonus=2"])).bonus == 2
    assert first_error([stages("{brain.own.bonus: 1}")]).message == "a stage cannot change brain.own.bonus"


def test_a_stage_cannot_change_a_run_wide_setting_through_its_section():
    assert first_error([stages("{brain.ppo: {horizon: 8}}")]).message == "a stage cannot change brain.ppo.horizon"
    assert check("village", ["brain.ppo.horizon=8", stages("{brain.ppo: {horizon: 8, gamma: 0.9}}")]).universe


def test_a_batch_that_exceeds_the_replay_buffer_is_a_warning_in_any_kind():
    overrides = ["brain.algorithm=dqn", "brain.replay.capacity=8", "training.training.batch_size=16"]
    assert "larger than the replay buffer" in load("tictactoe", overrides).warnings[0].message
