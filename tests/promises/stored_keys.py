"""Every key that today's format stores, and the recipes that store it.

`python -m promises.stored_keys`, in `tests`, rewrites the pin. Once a format is released, a changed line needs a new
format and a migration.
"""

import json
import re
import tempfile
import zipfile
from pathlib import Path

import pytest
from safetensors import safe_open
from safetensors.numpy import load

from promises.recipes import RECIPES, STEPS, sample_learner_installed, start, train_to
from worldloom.deploy import Trained, export_policy
from worldloom.kinds.ragdoll.universe import has_mujoco
from worldloom.runs.storage.state_io import read_tree
from worldloom.sweeps import Sweep, SweepSpec

PIN = Path(__file__).with_name("stored_keys.txt")

_NAMED_ELSEWHERE = re.compile(r"\b(versions|architecture|settings/(?:network|optimizer|loss))/.*")
"""These branches hold names of libraries, or sections of brain.yaml, which the pack's own format covers."""
_NETWORK = re.compile(r"^(?:policy: weights|training: learner/(?:network|target_network|critic))/")


def needing_mujoco(names):
    """The names as a test's parameters, of which the ragdoll's is skipped where it cannot run."""
    skip = pytest.mark.skipif(not has_mujoco(), reason="MuJoCo is not installed")
    return [pytest.param(name, marks=[skip] * ("ragdoll" in name), id=name) for name in names]


def leaves(tree, prefix=""):
    """The values of nested dicts, and of lists of dicts, by their paths."""
    if isinstance(tree, list) and tree and isinstance(tree[0], dict):
        tree = dict(enumerate(tree))
    if not (isinstance(tree, dict) and tree):
        return {prefix.rstrip("/"): tree}
    return {path: leaf for key, part in tree.items() for path, leaf in leaves(part, f"{prefix}{key}/").items()}


def keys_of(name, scratch):
    """Train a recipe, export it and plan a sweep of it, and return the keys in all of their files."""
    with sample_learner_installed(), start(name, scratch / "run", scratch) as trainer:
        train_to(STEPS, trainer)
    run, checkpoint = trainer.run, trainer.run.checkpoint()
    records = [run.path / "run.json", checkpoint.path / "checkpoint.json", run.path / "packs" / "1" / "format.json"]
    if name == "demonstrations":
        records.append(Sweep.create(scratch / "sweep", run.universe(), SweepSpec(steps=1)).path / "sweep.json")
    trees = [(file.name, json.loads(file.read_text())) for file in records]
    trees += [(part, read_tree(checkpoint.file(part))) for part in ("policy", "training")]
    trees += [("demonstration", read_tree(file)) for file in run.path.glob("demonstrations/*")]
    with zipfile.ZipFile(run.recordings()[0].path) as archive:
        trees += [("recording.json", json.loads(archive.read("recording.json")))]
        trees += [("recording", load(archive.read("0.safetensors")))]
    export_policy(Trained.of(run), scratch / "policy.safetensors")
    with safe_open(scratch / "policy.safetensors", "numpy") as export:
        trees += [("export", export.metadata()), ("tensor", dict.fromkeys(export.offset_keys()))]
        trees += [("policy", {"blueprint": json.loads(export.metadata()["blueprint"])})]
    return {line for file, tree in trees for path in leaves(tree) for line in _lines(f"{file}: {path}")}


def _lines(key):
    """One line stands for every entry of a list, and one for a tensor in every copy of the network."""
    if network := _NETWORK.match(key):
        return [network[0], f"tensor: {key[network.end() :]}"]
    return [re.sub(r"/\d+(?=/)", "/N", _NAMED_ELSEWHERE.sub(r"\1", key))]


def pinned(name):
    """The pin has a paragraph for each set of recipes: their names, and then the keys that only they store."""
    paragraphs = (paragraph.splitlines() for paragraph in PIN.read_text().split("\n\n"))
    return {key for heading, *keys in paragraphs if name in heading.split() for key in keys}


if __name__ == "__main__":
    users, paragraphs = {}, {}
    for recipe in RECIPES:
        with tempfile.TemporaryDirectory() as temporary:
            for key in keys_of(recipe, Path(temporary)):
                users.setdefault(key, []).append(recipe)
    for key, names in sorted(users.items()):
        paragraphs.setdefault(f"# {' '.join(names)}", []).append(key)
    PIN.write_text("\n\n".join("\n".join([heading, *keys]) for heading, keys in paragraphs.items()) + "\n")
