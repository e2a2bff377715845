"""The first text of the files that every kind of pack has, for a kind without meters."""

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

SHARED_FILE_TEMPLATES = {"drive_as_code": _REWARD, "training": _TRAINING, "brain": _BRAIN}
