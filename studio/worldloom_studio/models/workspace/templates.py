"""Templates for a new pack or file: the least that is valid, with a comment on what belongs there."""

from collections.abc import Mapping
from pathlib import Path

from worldloom.universe import PackSource
from worldloom.universe.source.pack_source import BUNDLED_FOLDER
from worldloom.universe.source.templates import SHARED_FILE_TEMPLATES


def empty_universe() -> PackSource:
    """Return the smallest valid town, which has one meter."""
    texts = {"bars": FILE_TEMPLATES["bars"], "affordances": _NO_AFFORDANCES, "substrate": FILE_TEMPLATES["substrate"]}
    return _untitled("untitled", {f"{stem}.yaml": text.encode() for stem, text in texts.items()})


def untitled_copy(source: PackSource) -> PackSource:
    return _untitled(f"my-{source.name}", source.files)


def _untitled(name: str, files: Mapping[str, bytes]) -> PackSource:
    """Return a pack whose folder is read-only, so that saving it asks for another."""
    return PackSource(name, BUNDLED_FOLDER / name, files)


def file_template(source: PackSource, file: str) -> bytes:
    """Return the first content of a new file. Outside a town, the files that all kinds share omit a town's settings."""
    templates = FILE_TEMPLATES if source.kind.has_meters else FILE_TEMPLATES | SHARED_FILE_TEMPLATES
    return templates.get(Path(file).stem, "").encode()


_NO_AFFORDANCES = """\
# What the agent can use, by standing on it and choosing INTERACT.
affordances: []
"""

FILE_TEMPLATES = {
    "board": """\
# Two players place stones in turn, and the first to make a line wins.
width: 3
height: 3
in_a_row: 3
""",
    "tiles": """\
# Tiles slide and merge.
size: 4
""",
    "control": """\
# What the network observes, and how it moves the body.
observation: full  # or original
actions: joint_targets  # or bone_impulses
""",
    "task": """\
# What the body is told to do, on what ground, and for what reward.
commands:
  moves: [stand]
""",
    "motion": """\
# The teacher's clips. An entry looks like this:
#   - {name: Walk, move: walk, stride: {speed: 1.0}}
clips: []
""",
    "bars": """\
# The agent's needs. Each runs from 0 to 1.
bars:
  - name: energy
    base_depletion: 0.01
    icon: lightning-bolt
terminal_conditions:
  - {meter: energy, operator: "<=", value: 0}
""",
    "affordances": """\
# What the agent can use, by standing on it and choosing INTERACT.
affordances:
  - name: Bed
    effect_pipeline:
      on_start:
        - {meter: energy, amount: 0.5}
""",
    "substrate": """\
# The space that the agent moves in.
type: grid
grid:
  width: 8
  height: 8
""",
    "cascades": """\
# Below a threshold, one meter drains another. An entry looks like this:
#   - {source: food, target: energy, threshold: 0.3, strength: 0.02}
cascades: []
""",
    "drive_as_code": """\
# The reward. This one pays the same for every step alive; each bar bonus adds scale * (meter - center):
#   - {bar: energy, center: 0.5, scale: 1.0}
drive_as_code:
  extrinsic:
    type: constant_base_with_shaped_bonus
    base_reward: 1.0
    bar_bonuses: []
""",
    "training": """\
# The world's switches and the pace of training.
environment:
  enable_temporal_mechanics: false  # whether a clock runs, and opening hours count
curriculum:
  max_steps_per_episode: 500  # the lifespan
""",
    "brain": """\
# The learner. Its network and optimiser have tuned defaults.
algorithm: ppo
""",
    "variables_reference": """\
# Variables beyond the standard ones. To choose what the agent sees, add a list of exposed_observations.
variables: []
""",
    "cues": """\
# Signs that show over the agent's head. An entry looks like this:
#   - {cue_id: tired, condition: {meter: energy, operator: "<", threshold: 0.3}}
simple_cues: []
""",
    "global_actions": """\
# Actions beside moving, INTERACT and WAIT. An entry looks like this:
#   - {name: REST, type: passive, costs: {}, effects: {energy: 0.002}}
custom_actions: []
""",
    "action_labels": """\
# What the moves are called on screen: gaming, 6dof, cardinal or math.
preset: gaming
""",
}
