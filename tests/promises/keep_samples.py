"""Store a small file of each format as this version writes it: `python tests/promises/keep_samples.py format-N`.

Run it when a format gets a new number. The folders of earlier numbers stay as they are.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import worldloom
from worldloom.runs import Run
from worldloom.training import replay
from worldloom.universe import load

PACK = {
    "bars": """format: 1
bars: [{name: energy, base_depletion: 0.1}]
terminal_conditions: [{meter: energy, operator: "<=", value: 0}]
""",
    "affordances": "affordances: [{name: Bed, effect_pipeline: {on_start: [{meter: energy, amount: 0.5}]}}]\n",
    "substrate": "type: grid\ngrid: {width: 2, height: 2}\n",
    "brain": "architecture: {feedforward: {hidden_layers: [4]}}\nppo: {horizon: 8}\n",
    "training": """population: {num_agents: 2}
training: {batch_size: 16}
curriculum: {max_steps_per_episode: 20}
recording: {enabled: true, criteria: {periodic: {enabled: true, interval: 25}}}
""",
}


def readings(folder):
    """What this version finds in a folder of samples."""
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


def keep(folder, scratch):
    for stem, text in PACK.items():
        (scratch / f"{stem}.yaml").write_text(text)
    for arguments in (
        ("sweep", scratch, "--steps=512", "--scored-episodes=4", "--out", folder / "sweep"),
        ("export", folder / "sweep" / "runs" / "pack-1-seed-0", "--safetensors", folder / "policy.safetensors"),
    ):
        subprocess.run([sys.executable, "-m", "worldloom_studio.cli", *arguments], check=True)
    (folder / "readings.json").write_text(json.dumps(readings(folder)) + "\n")
    for lock in folder.rglob("*.lock"):
        lock.unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (pack := Path(scratch, "pack")).mkdir()
        keep(Path(__file__).with_name("samples") / sys.argv[1], pack)
