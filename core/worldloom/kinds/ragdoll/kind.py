"""The `Kind` of a ragdoll."""

from worldloom.kinds.ragdoll.schema.pack import RagdollPack
from worldloom.universe.kinds import Kind

RAGDOLL = Kind(
    "a ragdoll",
    RagdollPack,
    ("body",),
    compiler="worldloom.kinds.ragdoll.universe:compile_ragdoll",
    world="worldloom.kinds.ragdoll.simulation.world:RagdollWorld",
    is_threaded=True,
    stages_change="the commands, terrain, goal and reward",
    episode_keys={"task": ("seconds", "commands", "terrain", "pushes", "start", "goal", "practice")},
    features=("continuous_actions", "symmetries"),
    precompile=("ragdoll",),
    explainer="worldloom.kinds.ragdoll.explainer:RagdollExplainer",
    editors=(
        "worldloom_studio.ui.ragdoll.body_editor:BodyEditor",
        "worldloom_studio.ui.ragdoll.reward_editor:RagdollRewardEditor",
        "worldloom_studio.ui.ragdoll.actions_editor:RagdollActionsEditor",
        "worldloom_studio.ui.ragdoll.teacher_editor:TeacherEditor",
    ),
    learner_defaults="worldloom.kinds.ragdoll.learner_defaults:defaults_for",
)
