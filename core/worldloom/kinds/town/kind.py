"""The `Kind` of a town."""

from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe.kinds import Kind

TOWN = Kind(
    "a town",
    TownPack,
    ("bars", "affordances", "substrate"),
    compiler="worldloom.kinds.town.universe:compile_town",
    world="worldloom.kinds.town.simulation.world:TownWorld",
    is_threaded=True,
    has_meters=True,
    stages_change="the difficulty and any other value",
    features=(),
    inherited=("global_actions",),
    precompile=("village",),
    cuda_world="worldloom.kinds.town.cuda.build:load_cuda_world",
    teacher="worldloom.kinds.town.teacher.expert:TownTeacher",
    teacher_field="affordance_offsets",
    teacher_inputs="worldloom.kinds.town.editing.observability:add_offsets",
    explainer="worldloom.kinds.town.analysis.explainer:TownExplainer",
    studio_hooks={
        "inspect_view": "worldloom_studio.ui.town.inspect_view:TownInspectView",
        "outline": "worldloom_studio.ui.town.outline:TownOutline",
        "action_keys": "worldloom_studio.models.town.play:action_keys",
        "explain_action": "worldloom_studio.models.town.play:explain_action",
        "form_context": "worldloom_studio.models.town.forms:TownFormContext",
        "adapt_rows": "worldloom_studio.models.town.forms:adapt_rows",
        "reward_curve": "worldloom_studio.models.town.reward.summaries:meter_curve",
        "term_titles": "worldloom_studio.models.town.reward.summaries:term_titles",
        "what_if_sliders": "worldloom_studio.models.town.what_if:sliders",
    },
    editors=(
        "worldloom_studio.ui.town.map.editor:MapEditor",
        "worldloom_studio.ui.town.meters.editor:MetersEditor",
        "worldloom_studio.ui.town.reward.editor:TownRewardEditor",
        "worldloom_studio.ui.town.actions.editor:TownActionsEditor",
        "worldloom_studio.ui.town.doctor.balance:BalanceEditor",
        "worldloom_studio.ui.town.doctor.report:FindingsEditor",
        "worldloom_studio.ui.town.doctor.example_episode:ExampleEpisodeTab",
    ),
    learner_defaults="worldloom.kinds.town.learner_defaults:defaults_for",
)
