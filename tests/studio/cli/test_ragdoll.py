import json
import shutil

import imageio.v3 as imageio
import numpy as np
import onnxruntime
import pytest

from captures import walk
from worldloom import load_policy, make, make_vec
from worldloom.analysis.episodes import Episode
from worldloom.analysis.ledger import ledger_of
from worldloom.analysis.sources import from_checkpoint
from worldloom.runs import Run
from worldloom.training import Trainer, evaluate
from worldloom.universe import at_stage, load
from worldloom_studio.models.workspace.pretrained import POLICIES_FOLDER


@pytest.fixture
def own(cli, tmp_path):
    cli("new", tmp_path / "mine", "--from", "ragdoll")
    return tmp_path / "mine"


@pytest.mark.parametrize("stage", range(1, 6))
def test_the_bundled_policy_passes_the_stages(stage):
    file = POLICIES_FOLDER / "ragdoll.safetensors"
    assert file.stat().st_size < 1_000_000
    assert evaluate(at_stage(load("ragdoll"), stage), load_policy(file), 10).success_rate >= 0.7


def test_captures_become_clips_whose_move_follows_from_their_speed(cli, own, tmp_path):
    (tmp_path / "takes").mkdir()
    for name, speed in (("idle", 0), ("jog", 2.5), ("stroll", 1)):
        (tmp_path / "takes" / f"{name}.BVH").write_text(walk(speed=speed))
    added = json.loads(cli("clip", own, tmp_path / "takes", "--json").stdout)["clips"]
    assert [(clip["name"], clip["move"]) for clip in added] == [("idle", "stand"), ("jog", "run"), ("stroll", "walk")]
    assert "in the pack already" in cli("clip", own, tmp_path / "takes" / "idle.BVH", status=1).stderr
    (tmp_path / "spin.bvh").write_text(walk(speed=0.1))
    assert "Added spin: turn" in cli("clip", own, tmp_path / "spin.bvh", "--move", "turn").stdout
    assert len(load(own).pack.motion.clips) == 11


def test_a_capture_can_replace_the_procedural_clip_that_would_outdo_it(cli, own, tmp_path):
    for name, speed in (("slow", 0.9), ("brisk", 1.1)):
        (tmp_path / f"{name}.bvh").write_text(walk(speed=speed))
    assert "remove Walk" in cli("clip", own, tmp_path / "slow.bvh").stderr
    assert "remove" not in cli("clip", own, tmp_path / "brisk.bvh", "--replace").stderr
    assert [clip.name for clip in load(own).pack.motion.clips if clip.move == "walk"] == ["slow", "brisk"]


def test_any_stage_is_a_gymnasium_environment():
    assert [make("ragdoll", stage=stage).universe.lifespan for stage in (None, 4)] == [300, 750]
    assert make_vec("ragdoll", 2, stage=4).universe.pack.task.commands.targets == 3


def test_one_bad_capture_leaves_the_pack_as_it_was(cli, own, tmp_path):
    (tmp_path / "good.bvh").write_text(walk())
    before = (own / "motion.yaml").read_bytes()
    assert "absent.bvh cannot be imported" in cli("clip", own, tmp_path / "good.bvh", "absent.bvh", status=1).stderr
    assert (own / "motion.yaml").read_bytes() == before
    assert "make a copy first" in cli("clip", "ragdoll", tmp_path / "good.bvh", status=1).stderr


def test_commands_play_the_stage_that_the_run_has_reached(cli, trained, tmp_path):
    run = shutil.copytree(trained("ragdoll").path, tmp_path / "run")
    with Trainer.resume(run) as trainer:
        trainer.force_stage(7)
    scores = json.loads(cli("eval", run, "--episodes", 8, "--json").stdout)
    assert (scores["stage"], scores["lifespan"], len(scores["cases"])) == (7, 240, 4)
    assert "stage 2 (Recovery)" in cli("eval", run, "--episodes", 2, "--stage", 2).stdout
    assert cli("why", run).stdout.startswith("It fell after")

    stream = from_checkpoint(Run.open(run))
    episode = Episode(stream.policy, tuple(stream.moments))
    earned = {cause.name: amount for cause, amount in ledger_of(episode).reward.between().items()}
    assert {"alive", "upright", "height"} <= earned.keys() <= set(episode.universe.reward_terms)
    assert earned["alive"] == pytest.approx(0.1 * episode.scenes[-1].step, abs=0.11)
    assert sum(earned.values()) == pytest.approx(sum(scene.reward for scene in episode.scenes))


def test_the_camera_and_the_overlays_of_a_film_can_be_chosen(cli, trained, tmp_path):
    def first_frame(*options):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        cli("export", trained("ragdoll").path, "--frames", folder, "--to", 0, "--fps", 1, "--size", "480x320", *options)
        return imageio.imread(min(folder.iterdir())).tobytes()

    choices = [(), ("--show", "none"), ("--show", "all"), ("--camera", "90,10,6"), ("--stage", 6)]
    assert len({first_frame(*options) for options in choices}) == len(choices)
    assert "90,10,5" in cli("export", "any", "--video", "a.mp4", "--camera", "90,100,5", status=2).stderr


def test_the_onnx_model_acts_as_the_policy_does(cli, trained, tmp_path):
    run = trained("ragdoll").path
    cli("export", run, "--onnx", tmp_path / "a.onnx")
    observations = np.random.default_rng(0).normal(size=(5, 107)).astype(np.float32)
    session = onnxruntime.InferenceSession(tmp_path / "a.onnx")
    given = {"observation": observations, "action_mask": np.ones((5, 18), bool)}
    (actions,) = session.run(["action"], {each.name: given[each.name] for each in session.get_inputs()})
    assert actions == pytest.approx(load_policy(run).act(observations), abs=1e-5)
