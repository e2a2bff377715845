"""Generate the files of the pack that the shorthand `gym:<id>` stands for."""

import json
import re

_GYM = """\
# A Gymnasium environment. It may also have `arguments`, a `lifespan` and a `termination`.
id: {id}
"""
_REWARD = """\
# The environment pays its own reward. Novelty can be added to it: rnd, adaptive_rnd, icm or count_based.
drive_as_code:
  intrinsic:
    strategy: none
"""
_TRAINING = """\
# The pace of training. What is left out has a tuned default.
training:
  device: auto
"""
_BRAIN = """\
# The learner. Its network and optimiser have tuned defaults.
algorithm: ppo
"""


def pack_files(environment: str) -> dict[str, bytes]:
    written = environment if re.fullmatch(r"[A-Za-z][\w/.-]*-v\d+", environment) else json.dumps(environment)
    texts = {"gym": _GYM.format(id=written), "drive_as_code": _REWARD, "training": _TRAINING, "brain": _BRAIN}
    return {f"{stem}.yaml": text.encode() for stem, text in texts.items()}


def pack_name(environment: str) -> str:
    """Return a name for the environment's pack that is safe as a folder name."""
    return re.sub(r"[^\w-]+", "-", environment).strip("-")[:100] or "gym"
