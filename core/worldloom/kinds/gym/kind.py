"""The `Kind` of a Gymnasium environment."""

from worldloom.kinds.gym.schema import GymPack
from worldloom.kinds.gym.shorthand import pack_files, pack_name
from worldloom.universe.kinds import Kind

GYM = Kind(
    "a Gymnasium environment",
    GymPack,
    ("gym",),
    compiler="worldloom.kinds.gym.compiler:compile_gym",
    world="worldloom.kinds.gym.world:GymWorld",
    stages_change="the environment's arguments and the learner's settings",
    episode_keys={"gym": ("lifespan",)},
    features=("continuous_actions",),
    shorthand=lambda environment: (pack_name(environment), pack_files(environment)),
    explainer="worldloom.kinds.gym.explainer:GymExplainer",
)
