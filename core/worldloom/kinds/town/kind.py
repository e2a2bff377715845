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
)
