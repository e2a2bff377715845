import json

import numpy as np
import pytest
import torch

from worldloom.agents.ppo.symmetry import MirrorLoss, mirror_loss
from worldloom.analysis.episodes import Episode, play_moments
from worldloom.analysis.fates import fate_of
from worldloom.training import Budget, Trainer, evaluate, load_policy, replay
from worldloom.training.envs.task_mix import open_task_mix
from worldloom.universe import at_stage, load

SMALL = ["training.population.num_agents=16", "training.training.batch_size=256", "brain.ppo.evaluation_episodes=2"]


def train_to(trainer, steps):
    while not trainer.has_spent(Budget(steps=steps)):
        next(trainer)
    return trainer.policy().network.state_dict()


def test_the_mirror_loss_compares_with_the_swapped_and_negated_actions():
    loss = mirror_loss(
        torch.tensor([[1.0, 2.0, 3.0]]),
        torch.tensor([[2.0, 3.0, 1.0]]),
        permutation=torch.tensor([1, 0, 2]),
        signs=torch.tensor([1.0, 1.0, -1.0]),
    )
    assert loss.tolist() == pytest.approx([20 / 3])  # the image is [2, 1, -3]; (0 + 2^2 + 4^2) / 3


def test_the_mirror_pulls_a_policy_towards_symmetry(trained):
    run = trained("ragdoll")
    network = load_policy(run).network.requires_grad_(True)
    mirror, inputs = (
        MirrorLoss.from_universe(run.universe(), network),
        torch.randn(64, 107, generator=torch.Generator().manual_seed(0)),
    )
    with torch.no_grad():
        network.head.advantage.weight.mul_(30)
    errors = []
    for _ in range(30):
        errors.append(mirror.loss(inputs, network(inputs)[0]))
        for weights, slope in zip(
            network.parameters(),
            torch.autograd.grad(errors[-1], [*network.parameters()], materialize_grads=True),
            strict=True,
        ):
            weights.data -= 0.1 * slope
    assert errors[-1] < 0.7 * errors[0]


def test_later_stages_rehearse_the_earlier_ones():
    pack = load("ragdoll")
    world = open_task_mix(at_stage(pack, 3), pack, 3, 128, 0, 1)
    parts = [(part.count, part.universe.is_drill, part.universe.case_names) for part in world.worlds]
    assert parts == [(19, False, ("walk",)), (77, True, ("walk",)), (32, True, ("stand",))]
    assert world.worlds[2].universe.pack.task.pushes.speed == 0.5


def test_a_resumed_run_ends_with_the_same_weights_across_a_change_of_stage(tmp_path):
    pack, weights = load("ragdoll", SMALL), []
    for name in ("whole", "split"):
        trainer = Trainer.start(pack, tmp_path / name)
        train_to(trainer, 600)
        trainer.force_stage(3)
        train_to(trainer, 800)
        if name == "split":
            trainer.close()
            trainer = Trainer.resume(tmp_path / name)
        with trainer:
            weights.append(train_to(trainer, 2048))
            spread = trainer._loop.learner.network.gaussian_head.log_std.exp()
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert spread.tolist() == pytest.approx([0.28] * 18, abs=0.01)


@pytest.mark.parametrize(("first", "stage"), [("{task.seconds: 0.2}", 3), ("{task.seconds: 10}", 2)])
def test_a_stage_can_wait_until_the_earlier_ones_are_kept(tmp_path, first, stage):
    conditions = "[{metric: success, above: 0.9}, {metric: kept, above: 0.9}]"
    stages = f"[{{overrides: {first}}}, {{overrides: {{task.seconds: 0.1}}, advance: {conditions}}}, {{}}]"
    with Trainer.start(load("ragdoll", [*SMALL, f"training.curriculum.stages={stages}"]), tmp_path / "run") as trainer:
        trainer.force_stage(2)
        assert "judging success" in trainer.progress.curriculum.holding_back.lower()
        train_to(trainer, 1100)
        assert trainer.stage == stage
        assert stage == 3 or "Kept is 0.00" in trainer.progress.curriculum.holding_back


def test_the_worlds_try_actions_with_spreads_from_the_least_to_the_whole(tmp_path):
    with Trainer.start(
        load("ragdoll", ["brain.ppo={initial_spread: 0.2, least_spread: 0.25}"]), tmp_path / "a"
    ) as trainer:
        learner, still = trainer._loop.learner, torch.zeros(128, 107)
        draws = torch.stack([learner.act(still, torch.ones(128, 18, dtype=torch.bool)) for _ in range(60)])
    spreads = draws.std(0).mean(1)
    assert (spreads.min().item(), spreads.max().item()) == pytest.approx((0.05, 0.2), rel=0.1)


def test_blow_ups_are_counted_and_never_reach_the_weights(tmp_path):
    wild = ["control.actions=bone_impulses", "control.bone_impulses.hand.strength=1000"]
    with Trainer.start(load("ragdoll", [*SMALL, *wild, "body.substeps=1"]), tmp_path / "run") as trainer:
        weights = train_to(trainer, 2048)
        assert trainer.progress.blow_ups > 10
    assert all(tensor.isfinite().all() for tensor in weights.values())


def test_a_recording_plays_back_to_its_ending(trained):
    run = trained("ragdoll")
    record = run.recordings()[0].record
    scenes = list(replay(run, record.number))
    assert (len(scenes) - 1, scenes[-1].ending) == (record.length, record.ending)
    assert sum(scene.reward for scene in scenes) == pytest.approx(record.total_reward, rel=1e-4)


def test_an_evaluation_scores_each_move_apart(trained):
    run = trained("ragdoll")
    result = evaluate(at_stage(run.universe(), 7), load_policy(run), 24)
    assert list(result.cases) == ["run", "jump", "turn", "crouch"]
    assert np.sum(list(result.cases.values()), 0).tolist() == [0, 24]


def test_a_fall_is_blamed_on_the_shove_before_it(trained):
    policy = load_policy(trained("ragdoll"))
    pack = load("ragdoll", ["task.pushes={speed: 3, every: 0.3}"])
    episode = Episode.of(policy, play_moments(pack, policy))
    assert str(fate_of(episode)).startswith("It fell after")
    assert "a shove of 3 m/s from" in str(fate_of(episode))
    assert episode.scenes[0].stage.activity != episode.scenes[-1].stage.activity


def test_an_older_run_keeps_its_own_settings_through_an_edit(tmp_path):
    Trainer.start(load("gym:Pendulum-v1"), tmp_path / "run").close()
    file = tmp_path / "run" / "run.json"
    manifest = json.loads(file.read_text())
    del manifest["settings"]["target_kl"]
    manifest["settings"]["gamma"] = 0.5
    file.write_text(json.dumps(manifest))
    with Trainer.resume(tmp_path / "run") as trainer:
        trainer.apply(load("gym:Pendulum-v1", ["brain.ppo.epochs=7"]))
        settings = trainer._loop.learner.settings
    assert (settings.gamma, settings.epochs) == (0.5, 7)


def test_the_rate_gives_way_to_the_target_divergence(tmp_path):
    rates = []
    for target in (0, 1e-9):
        with Trainer.start(
            load("gym:Pendulum-v1", [f"brain.ppo.target_kl={target}"]), tmp_path / str(target)
        ) as trainer:
            train_to(trainer, 2048)
            rates.append(trainer._loop.learner.take_metrics()["learning_rate"])
    assert rates[1] == pytest.approx(rates[0] / 1.2**2)
