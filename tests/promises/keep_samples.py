"""Store samples of what this version writes: `python -m promises.keep_samples format-N [RECIPE ...]`, in `tests`.

Run it with `all` when a format is released. The folders of earlier formats stay as they are. With no recipe, it
stores only a small sweep and its policy.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

import worldloom
from promises.recipes import RECIPES, STEPS, sample_learner_installed, start, train_to, write_town
from worldloom.agents.policy import actions_in
from worldloom.deploy import Trained, export_policy
from worldloom.runs import Run
from worldloom.sweeps import Sweep
from worldloom.training import Trainer, recorded_worlds, replay
from worldloom.universe import load
from worldloom.worlds import open_world

FURTHER_STEPS = 64
_DENSE, _STRIDE = 512, 67


def readings(folder):
    """What this version finds in the sweep and the policy of a folder of samples."""
    run = Run.open(folder / "sweep" / "runs" / "pack-1-seed-0")
    observations, info = worldloom.make_vec(folder / "sweep" / "pack" / "pack", 8).reset(seed=0)
    policies = (worldloom.load_policy(path) for path in (run, folder / "policy.safetensors"))
    scenes = [list(replay(run, episode.record.number)) for episode in run.recordings()]
    return {
        "hash": load(run.path).hash,
        "observations": observations.astype(float).round(3).tolist()[0],
        "actions": [policy.act(observations, info["action_mask"]).tolist() for policy in policies],
        "checkpoints": [checkpoint.steps for checkpoint in run.checkpoints()],
        "survival": run.read_metrics()[0]["survival"][1].tolist(),
        "recordings": [[list(scene.position) for scene in episode] for episode in scenes],
    }


def play_of(policy, universe):
    """The policy's actions over a few steps, and a fingerprint of its network's outputs at each."""
    world, network, numbers = open_world(universe, 4, seed=0), policy.network, []
    for _ in range(4):
        outputs, _ = network(network.preprocess(torch.tensor(world.observations)), network.initial_recurrent_state(4))
        world.step(actions := actions_in(world, policy))
        numbers += [*map(_fingerprint, actions), _fingerprint(outputs)]
    return numbers


def replays_of(run):
    """For each recording, a fingerprint of the observation at every moment."""
    numbers = [episode.record.number for episode in run.recordings()]
    return {
        str(number): [_fingerprint(world.observations) for world in recorded_worlds(run, number)] for number in numbers
    }


def weights_after_more_steps(trainer):
    """A fingerprint of each of the policy's tensors."""
    train_to(trainer.progress.steps + FURTHER_STEPS, trainer)
    return [_fingerprint(weights) for weights in trainer.policy().network.parameters()]


def run_in(sample):
    """In a population, the run that became a copy of another."""
    if not (sample / "sweep").is_dir():
        return Run.open(sample / "run")
    sweep = Sweep.open(sample / "sweep")
    return sweep.open_run(next(member for member in sweep.runs if member.copied))


def _fingerprint(array):
    """One number that changes with any value, and with their order."""
    values = np.asarray(array, float).ravel()
    return float(f"{values @ np.cos(np.arange(len(values))):.7g}")


def _thin(tree):
    """Zero most of each large array, so that it compresses. A state shares its memory with the learner."""
    for part in tree.values():
        if isinstance(part, dict):
            _thin(part)
        elif isinstance(part, np.ndarray) and part.dtype == np.float32 and 4 * _DENSE < part.size < 10**6:
            places = np.arange(part.size)
            part.reshape(-1)[(places >= _DENSE) & (places % _STRIDE != 0)] = 0


def _worldloom(*arguments):
    subprocess.run([sys.executable, "-m", "worldloom_studio.cli", *arguments], check=True)


def _remove_locks(folder):
    for lock in folder.rglob("*.lock"):
        lock.unlink()


def keep_sweep(folder, scratch):
    _worldloom("sweep", write_town(scratch / "pack"), "--steps=512", "--scored-episodes=4", "--out", folder / "sweep")
    export_policy(Trained.of(folder / "sweep" / "runs" / "pack-1-seed-0"), folder / "policy.safetensors")
    (folder / "readings.json").write_text(json.dumps(readings(folder)) + "\n")
    _remove_locks(folder)


def keep_recipe(name, folder, scratch):
    """One archive with the run, its exported policy, and what this version makes of them."""
    (sample := scratch / "sample").mkdir()
    if name == "population":
        plan = ("--population=3", "--rounds=2", "--vary=brain.optimizer.learning_rate=1e-4..1e-1:log", "--workers=1")
        _worldloom("sweep", write_town(scratch / "pack"), *plan, "--steps=600", "--out", sample / "sweep")
    else:
        with start(name, sample / "run", scratch) as trainer:
            train_to(STEPS, trainer)
            _thin(trainer._loop.state())
        for checkpoint in trainer.run.checkpoints()[:-1]:
            shutil.rmtree(checkpoint.path)
    export_policy(Trained.of(run := run_in(sample)), sample / "policy.safetensors")
    found = {"play": play_of(worldloom.load_policy(run), run.universe()), "replays": replays_of(run)}
    with Trainer.resume(shutil.copytree(run.path, scratch / "resumed")) as trainer:
        found["weights"] = weights_after_more_steps(trainer)
    found["later"] = {
        number: each for number, each in replays_of(trainer.run).items() if number not in found["replays"]
    }
    (sample / "readings.json").write_text(json.dumps(found) + "\n")
    _remove_locks(sample)
    shutil.make_archive(folder / name, "xztar", sample)


if __name__ == "__main__":
    (samples := Path(__file__).with_name("samples") / sys.argv[1]).mkdir(exist_ok=True)
    with sample_learner_installed():
        for recipe in [*RECIPES, "population"] if sys.argv[2:] == ["all"] else sys.argv[2:] or [None]:
            with tempfile.TemporaryDirectory() as temporary:
                if recipe:
                    keep_recipe(recipe, samples, Path(temporary))
                else:
                    keep_sweep(samples, Path(temporary))
