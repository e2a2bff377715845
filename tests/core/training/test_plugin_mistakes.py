"""The mistakes that a plug-in's author makes are named, and none is passed over in silence."""

import json
import sys
from dataclasses import replace
from importlib.metadata import EntryPoint, EntryPoints

import pytest
from torch import nn

import toy_encoders
import toy_plugins
from worldloom import WorldloomError, plugins
from worldloom.extend import PPO, Learner, LearnerSection, LossTerm, PPOSettings
from worldloom.runs import Run
from worldloom.training import Trainer
from worldloom.universe import check, kinds, load
from worldloom_studio.models.notice import Notice

SMALL = ["training.population.num_agents=4", "training.training.batch_size=16", "brain.ppo.horizon=4"]
BRIEFLY = ["--steps", 40, *(word for override in SMALL for word in ("--set", override))]


@pytest.fixture
def install(monkeypatch):
    def add(group, target, name="own"):
        monkeypatch.setattr(sys.modules[__name__], f"THE_{group}", target, raising=False)
        entry_point = EntryPoint(name, f"{__name__}:THE_{group}", f"worldloom.{group}")
        monkeypatch.setitem(plugins.installed_plugins(group), name, entry_point)
        kinds.load_kind.cache_clear()

    yield add
    kinds.load_kind.cache_clear()


@pytest.fixture
def train(install, cli, tmp_path):
    """Train a subclass of PPO that has these members, and return what the command printed."""

    def run(*options, status=0, **members):
        install("learners", type("Own", (PPO,), {"__module__": __name__, **members}))
        arguments = "gym:CartPole-v1", "--algo", "own", "--out", tmp_path / "run", *BRIEFLY, *options
        return cli("train", *arguments, status=status)

    return run


@pytest.fixture
def nim_pack(tmp_path):
    (tmp_path / "nim").mkdir()
    (tmp_path / "nim" / "nim.yaml").write_text("{}")
    (tmp_path / "nim" / "brain.yaml").write_text("algorithm: ppo")
    return tmp_path / "nim"


def term(**members):
    return {"odd": type("Odd", (LossTerm,), {"coefficient": "value_weight", **members})}


def settings(**members):
    return type("OwnSettings", (PPOSettings,), {"__module__": __name__, **members})


def squares(self, batch, outputs):
    return outputs.values.square()


def misread(self, batch, outputs):
    return outputs.logit


def test_an_exception_is_shown_with_its_line_in_the_plug_in(train, tmp_path):
    place = f"a plug-in failed at line {misread.__code__.co_firstlineno + 1} of {__file__}: AttributeError"
    assert place in json.loads(train("--json", loss_terms=term(forward=misread), status=1).stdout)["error"]

    with pytest.raises(AttributeError) as raised:
        misread(None, None, None)
    notice = Notice.from_error(raised.value)
    assert notice.text.startswith("a plug-in failed at line")
    assert "Traceback" in notice.detail
    assert plugins.describe_plugin_failure(KeyError("none of its doing")) is None


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"act": Learner.act}, "it does not define act"),
        ({"loss_terms": [LossTerm]}, "`loss_terms` is not a dict"),
        ({"loss_terms": {"odd": nn.Identity}}, "odd is not a subclass of LossTerm"),
        ({"loss_terms": term(foward=squares)}, "odd has no method `forward`"),
        ({"loss_terms": term(forward=squares, __init__=lambda self: None)}, "`Odd.__init__` must take (self, learner)"),
        ({"settings_type": settings(tuned_for=lambda self, universe: self)}, "must take (self, universe, on_gpu)"),
        ({"settings_type": settings(tuned_for=lambda self, *_, **__: self.updated(horizn=8))}, 'mean "horizon"?'),
        ({"saved": (*PPO.saved, "cuont")}, "'Own' object has no attribute 'cuont'"),
        ({"health_metrics": PPO.health_metrics[1:]}, "policy_loss is either reported or listed"),
    ],
)
def test_a_wrongly_declared_learner_is_refused_with_the_cause(train, members, cause):
    assert cause in train(status=1, **members).output


@pytest.mark.parametrize(
    ("members", "warning"),
    [
        ({"obsevre": lambda self, transition: None}, "`Own.obsevre`. Did you mean `observe`?"),
        ({"loss_term": term(forward=squares)}, "Did you mean `loss_terms`?"),
        ({"settings_type": settings(tune_for=lambda self: self)}, "Did you mean `tuned_for`?"),
        ({"loss_terms": term(forward=lambda _, batch, outputs: outputs.values[:, None] - batch.returns)}, "[16, 16]"),
        ({"loss_terms": term(forward=squares), "add_loss_terms": lambda self, loss, *_: loss}, "without calling"),
    ],
)
def test_what_would_be_ignored_or_is_probably_unmeant_gets_a_warning(train, members, warning):
    assert warning in train(**members).output


def test_a_setting_named_like_a_built_in_one_gets_no_warning(train):
    class Section(LearnerSection):
        clip_range_vf: float | None = None

    class Settings(PPOSettings):
        sections = {"own": Section}
        clip_range_vf: float = 0.2

    assert "Did you mean" not in train(settings_type=Settings, loss_terms=term(forward=squares)).output


def test_an_encoders_misspelt_member_gets_a_warning(install, train):
    install("encoders", type("Plain", (nn.Identity,), {"raw_input": True}))
    assert "Did you mean `raw_inputs`?" in train("--set", "brain.architecture.encoder.type=own").output


def test_an_entry_point_in_the_wrong_group_is_pointed_out(monkeypatch, nim_pack):
    for group in ("kinds", "learners", "encoders"):
        plugins.installed_plugins(group)  # They are cached before the entry points are replaced.
    monkeypatch.setattr(plugins, "_all_entry_points", lambda: EntryPoints([EntryPoint("nim", "a:b", "worldloom.kind")]))
    for pack, overrides, group in ((nim_pack, [], "kinds"), ("village", ["brain.algorithm=nim"], "learners")):
        with pytest.raises(WorldloomError, match=f'group "worldloom.kind", and belongs in "worldloom.{group}"'):
            load(pack, overrides)


class Forgetful(toy_plugins.NimWorld):
    def step(self, actions):
        super().step(actions)


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        (toy_plugins.NimWorld, "does not name a Kind"),
        (kinds.default_kind(), "has no field nim"),
        (replace(toy_plugins.NIM, compiler="toy_plugins:compiel"), "the `compiler` of"),
        (replace(toy_plugins.NIM, world="toy_plugin:NimWorld"), "the `world` of"),
        (replace(toy_plugins.NIM, world=f"{__name__}:Forgetful"), "`Forgetful.step` must return an Outcome"),
    ],
)
def test_a_wrongly_declared_kind_is_refused_with_the_cause(install, cli, nim_pack, tmp_path, kind, cause):
    install("kinds", kind, "nim")
    assert cause in cli("train", nim_pack, "--out", tmp_path / "run", *BRIEFLY, status=1).output


def dividing_by_zero(pack, findings):
    return 1 / 0


def test_an_exception_in_a_kinds_compiler_is_a_problem_of_the_pack_which_still_opens(install, nim_pack):
    install("kinds", replace(toy_plugins.NIM, compiler=f"{__name__}:dividing_by_zero"), "nim")
    (problem,) = check(nim_pack).diagnostics
    assert problem.file == "nim.yaml"
    assert f"of {__file__}: ZeroDivisionError" in problem.message


def test_without_its_kind_a_pack_and_a_run_say_to_install_it(install, nim_pack, tmp_path, monkeypatch):
    install("kinds", toy_plugins.NIM, "nim")
    Trainer.start(load(nim_pack, SMALL), run := tmp_path / "run").close()
    monkeypatch.delitem(plugins.installed_plugins("kinds"), "nim")

    for attempt in (lambda: load(nim_pack), lambda: load(run), Run.open(run).universe, lambda: Trainer.resume(run)):
        with pytest.raises(WorldloomError, match=r"(?s)nim\.yaml.*install the package"):
            attempt()


def test_a_run_lists_the_version_of_a_plug_ins_package(tmp_path):
    with toy_encoders.installed(tmp_path):
        universe = load("gym:CartPole-v1", ["brain.architecture.encoder.type=attention"])
        with Trainer.start(universe, tmp_path / "run") as trainer:
            assert "toy-encoders" in trainer.run.manifest.versions
