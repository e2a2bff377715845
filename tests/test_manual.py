"""The manual's links lead somewhere, and its commands and code samples run, on a small budget."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
import typer.main

from captures import walk
from worldloom.training import Trainer
from worldloom_studio.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMANDS = typer.main.get_command(app)
ONLY_PARSED = re.compile(
    r"^(open|check|bench|doctor|sweep)\b|a2c|/nim\b|runs/taught"
    r"|--stage 3 --hold|--demonstrations|--(batch|recording) |delete-"
)
"""These take long, or need what only their own tests set up."""
GIVEN = """
import gymnasium, numpy, worldloom
env = worldloom.make("village")
observations, info = worldloom.make_vec("village", 2).reset(seed=0)
action_masks, ended = info["action_mask"], numpy.ones(2, bool)
"""


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text("utf-8"))):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []


def test_every_source_file_and_folder_that_the_manual_names_exists():
    tops = ("core", "studio", "resources", "packaging", "examples", "tests", "docs")
    paths = [f"/{path.relative_to(ROOT).as_posix()}" for top in tops for path in [ROOT / top, *(ROOT / top).rglob("*")]]
    missing = [
        f"{page.name}: {name}"
        for page in PAGES
        for name in re.findall(r"`([\w/]+\.py|\w+/[\w/-]+/)`", page.read_text(encoding="utf-8"))
        if not any(path.endswith(f"/{name.rstrip('/')}") for path in paths)
    ]
    assert missing == []


def test_the_command_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs" / "command_reference.py"))
    assert reference["PAGE"].read_text(encoding="utf-8") == reference["page"](), "run docs/command_reference.py"


@pytest.mark.parametrize(("learner", "pack"), [("PPO", "gym:Pendulum-v1"), ("DQN", "gym:CartPole-v1")])
def test_training_accepts_every_setting_translated_from_stable_baselines3(learner, pack, cli, tmp_path):
    page = (ROOT / "docs" / "reference" / "learners.md").read_text(encoding="utf-8")
    shared, own = re.findall(rf"(?m)^### Arguments of (?:both|{learner})\n\n((?:\|.*\n)+)", page)
    ours = " ".join(row.split("|")[2] for row in (shared + own).splitlines())
    overrides = re.findall(r"`(\w[^`]*)`", ours)
    assert f"brain.algorithm={learner.lower()}" in overrides

    cli("train", pack, "--out", tmp_path / "run", "--steps", 1, *(f"--set={override}" for override in overrides))


def commands_in(block):
    for line in re.findall(r"(?m)^(?:worldloom|python3 packaging/launch.py) (?!test)(.+)", block):
        if words := shlex.split(line, comments=True):
            yield words if words[0] in COMMANDS.commands else ["open", *words]


def provide(code, cli, run):
    """What a page speaks of without making it."""
    for name in set(re.findall(r"runs/[\w-]+", code)) - set(re.findall(r'(?:--out |out="|universe, ")([\w/-]+)', code)):
        shutil.copytree(run, name)
    for name in set(re.findall(r"my[_-]town", code)) - set(re.findall(r"new (\S+)", code)):
        cli("new", name)
    Path("captures").mkdir()
    Path("captures", "walk.bvh").write_text(walk())


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.stem
)
def test_the_samples_of_a_page_run(page, cli, trained, tmp_path, monkeypatch):
    blocks, run = BLOCK.findall(page.read_text(encoding="utf-8")), trained("ppo").path
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Trainer, "has_spent", lambda trainer, budget: trainer.progress.steps > 0)
    provide("".join(code for _, code in blocks), cli, run)
    names = {}
    for language, code in blocks:
        if language == "python":
            names or exec(GIVEN, names)
            exec(re.sub(r"\d+_000", "64", code), names)
        for words in commands_in(code) if language == "sh" else ():
            COMMANDS.commands[words[0]].make_context(words[0], words[1:])
            if not ONLY_PARSED.search(" ".join(words)):
                is_film = "--video" in words and "--size" not in words
                cli(*words, *["--size", "320x240", "--fps", "2"] * is_film, *["--episodes", 2] * (words[0] == "eval"))
