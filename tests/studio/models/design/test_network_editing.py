import threading

import pytest
import torch

from worldloom.training.learner_classes import learner_class
from worldloom.universe import load, read_pack
from worldloom_studio.models.design.network import hyperparameters, layers, learner_preview
from worldloom_studio.models.design.network.form_model import DefaultsFormModel
from worldloom_studio.models.forms.rows import ControlKind
from worldloom_studio.models.workspace.document import Document

TYPES = ["feedforward", "dueling", "structured", "recurrent"]


def opened(pack, learner, kind=None):
    document = Document(read_pack(pack))
    document.put(("brain", "algorithm"), learner)
    if kind:
        layers.set_architecture_type(document, planned(document).settings.network, kind)
    return document


def planned(document):
    return learner_preview.preview_learner(load(document.source)).plan


def trained_with(document):
    universe = load(document.source)
    return learner_class(universe.brain.learner).settings_type.for_pack_unchecked(universe)


def fields(document):
    """Return each field that the Network tab shows, by name, with its form."""
    pack, made = document.draft.pack, planned(document)
    groups = [group for page in hyperparameters.settings_pages(pack, made).values() for group in page if group.keys]
    sheets = [
        DefaultsFormModel(document, g.path, g.keys, hyperparameters.effective_pack(pack, made), g.title) for g in groups
    ]
    return {row.name: (form, row) for form in sheets for row in form.rows()}


def enter(document, name, value):
    form, row = fields(document)[name]
    form.set_value(row, value)


def another_value(row):
    if row.control is ControlKind.CHOICE:
        return next(choice for choice in row.field_type.choices if choice != row.value)
    if row.control is ControlKind.SWITCH:
        return not row.value
    if row.field_type.origin is list:
        return "2, 2"
    return int(row.value or 0) + 1 if row.field_type.origin is int else float(row.value) * 0.99 or 0.125


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(("pack", "learner"), [("village", "ppo"), ("village", "dqn"), ("gym:Pendulum-v1", "ppo")])
def test_the_count_is_that_of_the_learners_own_network_after_every_row_has_grown(pack, learner, kind):
    document = opened(pack, learner, kind)
    before = planned(document)
    for row in layers.layer_stacks(before):
        layers.add_layer(document, before.settings.network, row)
        layers.resize_layer(document, before.settings.network, row, 0, 9)
    document.put(("brain", "replay", "capacity"), 1000)

    network = learner_class(learner)(load(document.source), trained_with(document), torch.Generator()).network

    after = planned(document)
    assert after.layer_graph.parameter_count == sum(weights.numel() for weights in network.parameters())
    assert len(after.layer_graph.layers) >= len(before.layer_graph.layers) + len(layers.layer_stacks(before))
    sized = {part.key for part in after.layer_graph.layers if layers.path_of_part(after, part.key)}
    assert sized == {part.key for part in after.layer_graph.layers if part.kind not in ("input", "output")}


@pytest.mark.parametrize(("pack", "learner"), [("village", "dqn"), ("gym:CartPole-v1", "ppo")])
def test_editing_a_default_network_keeps_the_rest_of_it(pack, learner):
    document = opened(pack, learner)
    before = planned(document).settings.network
    row = layers.layer_stacks(planned(document))[-1]

    layers.set_architecture_type(document, before, "structured")
    layers.set_architecture_type(document, planned(document).settings.network, before.type)
    layers.add_layer(document, before, row)
    layers.remove_layer(document, planned(document).settings.network, row, 1)

    assert trained_with(document).network.model_dump() == before.model_dump()


@pytest.mark.parametrize(("pack", "learner"), [("gym:CartPole-v1", "ppo"), ("signpost", "dqn")])
def test_every_field_changes_what_the_learner_is_given(pack, learner):
    document = opened(pack, learner)
    before, unchanged = trained_with(document).model_dump(), []

    for name, (form, row) in fields(document).items():
        form.set_value(row, another_value(row))
        if trained_with(document).model_dump() == before:
            unchanged.append(name)
        document.undo()

    assert unchanged == ["Training: Device", "Training: Max episodes"]  # the trainer reads these


def test_fields_come_and_go_with_the_choices_that_they_depend_on():
    document = opened("village", "ppo")

    def gained(name, value):
        before = fields(document).keys()
        enter(document, name, value)
        return sorted(fields(document).keys() - before)

    assert not [name for name in fields(document) if name.startswith(("DQN", "Replay", "Exploration"))]
    assert gained("Optimiser: Type", "sgd") == ["Optimiser: SGD momentum"]
    assert gained("Optimiser: SGD momentum", 0.9) == ["Optimiser: SGD nesterov"]
    assert gained("Schedule: Type", "step_decay") == ["Schedule: Gamma", "Schedule: Step size"]
    assert gained("Value loss: Type", "huber") == ["Value loss: Huber delta"]
    assert "Optimiser: Adam eps" not in fields(document)


@pytest.mark.parametrize("pack", ["village", "gym:CartPole-v1"])
def test_what_a_pack_leaves_out_shows_as_the_learners_default(pack):
    document = opened(pack, "dqn")
    tuned, shown = trained_with(document), fields(document)

    for name, value in {
        "Optimiser: Learning rate": tuned.optimizer.learning_rate,
        "DQN: N step": tuned.n_step,
        "Replay: Capacity": tuned.capacity,
        "Population: Worlds": tuned.worlds,
        "Exploration: Epsilon decay": tuned.epsilon_decay,
        "Saved policy: Averaged updates": tuned.averaged_updates,
    }.items():
        _, row = shown[name]
        assert (float(row.value), row.is_set) == (pytest.approx(value), False)


def test_a_network_that_cannot_train_says_why_and_keeps_its_settings():
    document = opened("village", "ppo", "recurrent")
    enter(document, "Optimiser: Type", "sgd")

    enter(document, "Training: Batch size", "1e8")
    too_large = learner_preview.preview_learner(load(document.source))
    enter(document, "Vision filters: Kernel sizes", "9, 9")
    too_wide = learner_preview.preview_learner(load(document.source))

    assert "GiB of memory" in too_large.error
    assert too_large.plan.settings.optimizer.type == "sgd"
    assert "9 cells wide" in too_wide.error
    assert too_wide.plan.layer_graph is None
    assert "Vision filters: Kernel sizes" in fields(document)


def test_a_slow_plan_does_not_hold_up_whoever_asked_for_it(monkeypatch):
    universe, planner, may_finish = load("village"), learner_preview.LearnerPreviewModel(), threading.Event()
    monkeypatch.setattr(
        learner_preview,
        "preview_learner",
        lambda _: may_finish.wait(30) and learner_preview.LearnerPreview(("ppo",), None),
    )

    assert not planner.poll(universe, universe.pack)
    may_finish.set()
    while not planner.poll(universe, universe.pack):
        pass

    assert planner.preview.compatible_learners == ("ppo",)
