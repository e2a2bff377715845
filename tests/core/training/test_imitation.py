import numpy as np
import pytest
import torch

import worldloom
from towns import drawn, place, town
from worldloom import WorldloomError
from worldloom.kinds.town.kind import TOWN
from worldloom.runs import Run
from worldloom.runs.demonstrations import Demonstration
from worldloom.runs.storage.state_io import read_tree, write_tree
from worldloom.runs.teacher_inputs import with_teacher_inputs
from worldloom.training import Budget, Trainer, evaluate, load_policy
from worldloom.universe import load
from worldloom.worlds import open_world

SMALL = ["training.population.num_agents=16", "training.training.batch_size=64", "brain.ppo.horizon=16"]
SEEN = ["meters", "position"]
THE_WAY = ["RIGHT"] * 7 + ["DOWN"] * 2 + ["LEFT"] * 7 + ["INTERACT"] * 24


def winding(depletion=0.05, picture="@....... #######. W......."):
    """Chance almost never finds the well in time."""
    well = place("Well", water=0.5)
    made = town(well, meters={"water": depletion}, space=drawn(picture, W="Well"), lifespan=40, observe=SEEN)
    return load(made.source, SMALL)


def demonstration(file, universe, actions=THE_WAY):
    numbers = np.array([universe.action_names.index(name) for name in actions])
    Demonstration(file.stem, universe.source, open_world(universe).get_state(), numbers).write(file)
    return file


def train_to(trainer, steps):
    while not trainer.has_spent(Budget(steps=steps)):
        next(trainer)


def survival(universe, folder, steps, seed=1, **options):
    with Trainer.start(universe, folder, "ppo", seed, **options) as trainer:
        train_to(trainer, steps)
    return evaluate(trainer.universe, load_policy(trainer.run), 4).mean_length


def fields(universe):
    return [field.name for field in universe.observation.fields]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_teacher_and_a_demonstration_each_teach_what_reward_alone_does_not(tmp_path, seed):
    universe, steps = winding(), 12_000
    shown = [demonstration(tmp_path / "way.demonstration", universe)]

    assert survival(with_teacher_inputs(universe), tmp_path / "alone", steps, seed) < 25
    assert survival(universe, tmp_path / "taught", steps, seed, teacher=True) == 40
    assert survival(universe, tmp_path / "shown", steps, seed, demonstrations=shown) == 40


def test_what_was_taught_outlasts_the_weaning(tmp_path):
    assert survival(winding(), tmp_path / "run", 60_000, teacher=True) == 40
    curves, _ = Run.open(tmp_path / "run").read_metrics()
    weights = curves["imitation_weight"][1]
    assert weights[0] == 1
    assert weights[-1] < 0.1
    assert curves["agreement"][1].max() > 0.9


@pytest.mark.parametrize("architecture", ["{feedforward: {hidden_layers: [32]}}", "{type: recurrent}"])
def test_a_taught_run_that_is_stopped_anywhere_continues_bit_for_bit(tmp_path, architecture):
    universe = load(winding().source, [f"brain.architecture={architecture}"])
    options = {"teacher": True, "demonstrations": [demonstration(tmp_path / "way.demonstration", universe)]}
    with Trainer.start(universe, tmp_path / "whole", **options) as whole:
        train_to(whole, 2048)

    with Trainer.start(universe, tmp_path / "split", **options) as split:
        next(split)
        assert split.progress.teaching == "preparing"
    options["demonstrations"][0].unlink()
    for steps in (16, 256, 700, 2048):
        with Trainer.resume(tmp_path / "split") as split:
            train_to(split, steps)
            if steps == 256:
                next(split)

    weights = [load_policy(each.run).network.state_dict() for each in (split, whole)]
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_offsets_go_into_the_runs_copy_of_a_full_view_and_stay_through_edits(tmp_path, write_pack):
    pack = write_pack()
    before = {file.name: file.read_bytes() for file in pack.iterdir()}
    with Trainer.start(load(pack), tmp_path / "run", teacher=True) as trainer:
        assert any(TOWN.teacher_field in notice for notice in trainer.take_notices())
        assert trainer.apply(load(pack)) is None
        assert "base_depletion" in trainer.apply(load(pack, ["bars.bars.energy.base_depletion=0.05"]))

    assert fields(Run.open(tmp_path / "run").universe()) == [*fields(load(pack)), TOWN.teacher_field]
    assert {file.name: file.read_bytes() for file in pack.iterdir()} == before


@pytest.mark.parametrize("environment", [{"partial_observability": True, "vision_range": 1}, None])
def test_a_partial_view_stays_as_it_is_and_so_does_one_that_has_the_offsets(tmp_path, write_pack, environment):
    universe = (
        load(write_pack(training={"environment": environment})) if environment else with_teacher_inputs(winding())
    )
    with Trainer.start(universe, tmp_path / "run", teacher=True) as trainer:
        assert not any(TOWN.teacher_field in notice for notice in trainer.take_notices())
    assert fields(trainer.universe) == fields(universe)


def test_offsets_never_show_through_a_view_that_becomes_partial_unannounced(tmp_path, write_pack):
    partial = "training.environment.partial_observability"
    stages = [{"name": "Clear"}, {"name": "Fog", "overrides": {partial: True}}]
    staged = load(write_pack("staged", training={"curriculum": {"stages": stages}}))
    assert with_teacher_inputs(staged) is staged

    mapless = write_pack(variables_reference={"exposed_observations": SEEN})
    with Trainer.start(load(mapless), tmp_path / "run", teacher=True) as trainer:
        trainer.apply(load(tmp_path / "run", [f"{partial}=true"]))
        assert "not truly partial" in trainer.take_notices()[-1]


def test_a_run_of_a_taught_runs_pack_knows_that_the_offsets_were_added(tmp_path, write_pack):
    Trainer.start(own := load(write_pack()), tmp_path / "first", teacher=True).close()
    with Trainer.start(load(tmp_path / "first"), tmp_path / "second") as second:
        assert second.apply(own) is None


def test_the_teacher_follows_an_edit_of_the_map(tmp_path):
    mirrored = winding(picture=".......@ .####### .......W")
    with Trainer.start(winding(), tmp_path / "run", teacher=True) as trainer:
        while trainer.progress.teaching == "preparing":
            next(trainer)
        trainer.apply(mirrored)
        train_to(trainer, 12_000)
    assert evaluate(trainer.universe, trainer.policy(), 4).mean_length == 40


@pytest.mark.parametrize(
    ("pack", "algo", "complaint"), [("village", "dqn", "works with PPO"), ("gym:CartPole-v1", None, "only in a town")]
)
def test_the_teacher_refuses_what_it_cannot_teach_and_leaves_no_run(tmp_path, pack, algo, complaint):
    with pytest.raises(WorldloomError, match=complaint):
        worldloom.train(pack, tmp_path / "run", algo=algo, teacher=True, steps=1)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"picture": "@....... #######. .......W"}, "another map"),
        ({"depletion": 0.25}, "dies at step 4 of its 40"),
    ],
)
def test_a_demonstration_that_no_longer_fits_says_why(tmp_path, change, reason):
    old, edited = demonstration(tmp_path / "old.demonstration", winding()), winding(**change)
    with pytest.raises(WorldloomError, match=f"(?s)no demonstration fits.*old is skipped.*{reason}"):
        Trainer.start(edited, tmp_path / "run", demonstrations=[old])

    demonstration(tmp_path / "new.demonstration", edited, THE_WAY[:2])
    with Trainer.start(edited, tmp_path / "run", demonstrations=[tmp_path]) as trainer:
        assert [reason in notice for notice in trainer.take_notices()] == [True]


def test_imitation_waits_while_no_demonstration_fits(tmp_path):
    shown = [demonstration(tmp_path / "way.demonstration", winding())]
    with Trainer.start(winding(), tmp_path / "run", demonstrations=shown) as trainer:
        trainer.apply(winding(depletion=0.25))
        assert trainer.progress.teaching == "reinforcing"
        trainer.apply(winding())
        assert (trainer.progress.teaching, trainer.take_notices()) == ("imitating", [])


def test_a_damaged_demonstration_is_skipped_in_a_folder_and_refused_by_name(tmp_path):
    good = demonstration(tmp_path / "good.demonstration", winding())
    (cut := tmp_path / "cut.demonstration").write_bytes(good.read_bytes()[:-9])
    write_tree(later := tmp_path / "later.demonstration", read_tree(good) | {"format": 99})

    with Trainer.start(winding(), tmp_path / "run", demonstrations=[tmp_path]) as trainer:
        assert (len(trainer.take_notices()), trainer.run.manifest.demonstrations) == (2, 1)
    for path in (cut, later, tmp_path / "absent", tmp_path / "run" / "packs"):
        with pytest.raises(WorldloomError, match=path.name):
            Trainer.start(winding(), tmp_path / "other", demonstrations=[path])

    good.unlink()
    with pytest.raises(WorldloomError, match=cut.name):
        Trainer.start(winding(), tmp_path / "other", demonstrations=[tmp_path])


def test_a_run_passes_on_its_demonstrations(tmp_path):
    shown = [demonstration(tmp_path / "way.demonstration", winding())]
    Trainer.start(winding(), tmp_path / "first", demonstrations=shown).close()
    assert survival(winding(), tmp_path / "second", 12_000, demonstrations=[tmp_path / "first"]) == 40
