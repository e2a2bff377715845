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
    studio_hooks={
        "default_overrides": "worldloom_studio.models.gym.environment:default_overrides",
        "effective_pack": "worldloom_studio.models.gym.environment:effective_pack",
        "what_if_sliders": "worldloom_studio.models.gym.what_if:sliders",
    },
    editors=("worldloom_studio.ui.gym.environment_editor:EnvironmentEditor",),
    learner_defaults="worldloom.kinds.gym.learner_defaults:defaults_for",
)
