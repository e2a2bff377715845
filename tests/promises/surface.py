"""The public API and command line, one fact a line. `python tests/promises/surface.py` adds the new ones to the pin."""

import dis
import inspect
import re
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args

import typer.main

from worldloom.universe import kinds
from worldloom_studio.cli import app

PIN = Path(__file__).with_name("surface.txt")
RELEASED = PIN.with_name("surface_released.txt")
"""What the last release promised. It changes only at a release, when the pin is copied over it."""
ROOT = Path(__file__).parents[2]
MANUAL = ROOT / "docs"

EXPORTING_MODULES = ("worldloom", "worldloom.extend", "worldloom_studio.extend")
MEMBERS = {
    # What the manual calls the owner: where it is now, and the members that the manual shows. An owner in lower case
    # is a variable of a sample, whose class may be renamed or moved.
    "worldloom.analysis.keeping": ("worldloom.analysis.keeping", "keep"),
    "worldloom.analysis.supposing": ("worldloom.analysis.supposing", "with_inputs"),
    "worldloom.runs": ("worldloom.runs", "RecordingFilter fork rename trash write_csv write_tensorboard"),
    "worldloom.runs.compare": ("worldloom.runs:compare", "band group_by_seed"),
    "env": ("worldloom.worlds.environments:UniverseEnv", "action_masks action_names action_space render reset step"),
    "Policy": ("worldloom.agents:Policy", "act reset reward_scale simulations"),
    "Trainer": ("worldloom.training:Trainer", "apply close policy progress resume save start universe"),
    "trainer.progress": ("worldloom.training.progress:Progress", "steps"),
    "evaluation": ("worldloom.training.episodes:Evaluation", "mean_length"),
    "Run": ("worldloom.runs:Run", "checkpoint checkpoints name open read_metrics recordings universe"),
    "RecordingFilter": ("worldloom.runs:RecordingFilter", "select"),
    "recording": ("worldloom.runs:RecordedEpisode", "record"),
    "record": ("worldloom.runs.recordings:EpisodeRecord", "ending length number reason stage steps total_reward"),
    "band": ("worldloom.runs.compare:Band", "deviation mean"),
    "Trained": ("worldloom.deploy:Trained", "of"),
    "Episode": ("worldloom.analysis.episodes:Episode", "moments of step_at"),
    "source": ("worldloom.analysis.sources:EpisodeStream", "moments policy"),
    "moment": ("worldloom.analysis.episodes:Moment", "thought universe"),
    "moment.thought": ("worldloom.analysis.episodes:NetworkOutput", "choice"),
    "ledger": ("worldloom.analysis.ledger:Ledger", "meters reward"),
    "ledger.reward": ("worldloom.analysis.ledger:LedgerAccount", "at between"),
    "attribution": ("worldloom.analysis.attribution:Attribution", "shares"),
    "survey": ("worldloom.analysis.maps:MapSurvey", "lattice points"),
    "survey.lattice": ("worldloom.analysis.maps:Lattice", "count shape"),
    "habits": ("worldloom.analysis.habits:VisitStats", "follows visits"),
    "layer": ("worldloom.analysis.activations:LayerActivations", "dead peaks saturated values"),
    "table": ("worldloom.analysis.weights:WeightTable", "columns norm rows since values"),
    "finding": ("worldloom.analysis.gradients:GradientFinding", "message"),
    "planner": ("worldloom.search.planner:Planner", "act"),
    "Film": ("worldloom_studio.models.film.takes:Film", "trimmed"),
    # Plug-ins: a kind of world.
    "Universe": (
        "worldloom.extend:Universe",
        "action_spec against cheap_episodes has_lessons is_about_survival is_played_in_moves opponent opponents "
        "takes_turns",
    ),
    "World": (
        "worldloom.extend:World",
        "action_masks change_rules count describe difficulty get_state observations renew_buffers reset scene seed "
        "set_state step universe",
    ),
    "Outcome": ("worldloom.extend:Outcome", "of_one_term"),
    "Findings": ("worldloom.extend:Findings", "error warn"),
    "Picture": ("worldloom.extend:Picture", "of"),
    "ActionSpec": ("worldloom.extend:ActionSpec", "checked describe zeros"),
    "ObservationLayout": ("worldloom.extend:ObservationLayout", "size split"),
    "Explainer": ("worldloom.extend:Explainer", "describe_ending input_groups split_step splits_steps"),
    "Teacher": ("worldloom.extend:Teacher", "act"),
    "Canvas": ("worldloom_studio.extend:Canvas", "disc icon painter pill rounded_rect saved_state stroke text theme"),
    "Frame": ("worldloom_studio.extend:Frame", "hovered_action lerp scene start_scene variation visits"),
    "Document": ("worldloom_studio.extend:Document", "insert move put remove"),
    "Editor": ("worldloom_studio.extend:Editor", "document file_stems placement refresh show_pack title try_edit"),
    "WorldPainter": ("worldloom_studio.extend:WorldPainter", "action_at aspect_ratio next_action paint"),
    "WorldView": ("worldloom_studio.extend:WorldView", "set_frame"),
    # Plug-ins: a learner.
    "Learner": (
        "worldloom.extend:Learner",
        "act add_loss_terms add_optimiser add_target_network after_log capturable due generator gradient_step health "
        "health_metrics is_self_play learn loss_terms network notify observe optimiser prepare_step reads_worlds "
        "reward_normaliser saved set_stage settings settings_type",
    ),
    "LearnerSettings": (
        "worldloom.extend:LearnerSettings",
        "action_forms batch_size fixed_fields gamma halved learner network_types observations_kept sections tuned_for "
        "unused_fields updated with_pack_values worlds",
    ),
    "ReplaySettings": ("worldloom.extend:ReplaySettings", "capacity"),
    "LossTerm": ("worldloom.extend:LossTerm", "coefficient forward learner"),
    "Optimiser": ("worldloom.extend:Optimiser", "minimise"),
    "TargetNetwork": ("worldloom.extend:TargetNetwork", "update"),
    "MeanMetrics": ("worldloom.extend:MeanMetrics", "add"),
    "ReplayBuffer": ("worldloom.extend:ReplayBuffer", "add capacity gather sample"),
    "TransitionBatch": (
        "worldloom.extend:TransitionBatch",
        "actions inputs next_action_mask next_inputs rewards terminated",
    ),
    "Categorical": ("worldloom.extend:Categorical", "log_probs mean_entropy sample"),
    "network": ("worldloom.agents.networks.network:Network", "action_head feature_size forward normaliser spec"),
    "network.spec": ("worldloom.agents.networks.spec:NetworkSpec", "num_actions num_inputs"),
    "network.action_head": ("worldloom.agents.networks.action_heads:ActionHead", "distribution effective_mask"),
    "network.normaliser": ("worldloom.agents.networks.normalisers:InputNormaliser", "select update"),
    "reward_normaliser": ("worldloom.agents.networks.normalisers:RewardNormaliser", "scale"),
    "RolloutBatch": (
        "worldloom.extend:RolloutBatch",
        "action_mask actions advantages ended inputs log_probs returns rewards terminated values",
    ),
    "PPO's outputs": ("worldloom.agents.ppo.losses:PPOOutputs", "distribution features logits values"),
    "DQN's batch": ("worldloom.agents.dqn.losses:DQNBatch", "actions inputs rewards targets transitions weights"),
    "DQN's outputs": ("worldloom.agents.dqn.losses:DQNOutputs", "features q_taken q_values"),
    "MuZero's batch": (
        "worldloom.agents.muzero.targets:UnrollBatch",
        "actions inputs policy_target rewards step_mask value_mask values",
    ),
    "MuZero's outputs": ("worldloom.agents.muzero.losses:MuZeroOutputs", "features latents logits value_logits"),
}


def facts():
    for module in map(import_module, EXPORTING_MODULES):
        yield from _members(module.__name__, module.__name__, module.__all__)
    for page in MANUAL.rglob("*.md"):
        for module, names in re.findall(r"^from (worldloom\S*) import (.+)", page.read_text(encoding="utf-8"), re.M):
            yield from _members(module, module, names.split(", "))
    for title, (address, names) in MEMBERS.items():
        yield from _members(title, address, names.split())
    for field, names in (("features", kinds.Feature), ("studio_hooks", kinds.StudioHook)):
        yield from (f"worldloom.extend.Kind.{field}: {name}" for name in get_args(names))
    yield from _command("worldloom", typer.main.get_command(app))


def _members(title, address, names):
    """Yield the facts of those members that exist."""
    try:
        owner = resolve_name(address)
    except (ImportError, AttributeError):
        return
    for name in names:
        if hasattr(owner, name):
            yield from _described(f"{title}.{name}", getattr(owner, name))
        elif any(_declares(base, name) for base in getattr(owner, "__mro__", ())):
            yield f"{title}.{name}"


def _declares(cls, name):
    """Whether a class gives its instances an attribute, by an annotation or in its constructor."""
    constructor = vars(cls).get("__init__")
    steps = dis.get_instructions(constructor) if inspect.isfunction(constructor) else ()
    return name in {*inspect.get_annotations(cls), *(step.argval for step in steps if step.opname == "STORE_ATTR")}


def _described(title, thing):
    yield title
    is_function = inspect.isfunction(thing) or inspect.ismethod(thing)
    is_made_by_hand = is_function or "__dataclass_fields__" in getattr(thing, "__dict__", ())
    for place, parameter in enumerate(inspect.signature(thing).parameters.values() if is_made_by_hand else ()):
        position = "" if parameter.kind is parameter.KEYWORD_ONLY else f" at {place}"
        is_plain = isinstance(parameter.default, int | float | str | tuple | None)
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}" if is_plain else " = …"
        yield f"{title}: {parameter.name}{position}{default}"


def _command(title, command):
    yield title
    for place, parameter in enumerate(command.params):
        if parameter.param_type_name == "argument":
            yield f"{title}: argument {place}" + " is required" * parameter.required
        else:
            value = "" if parameter.is_flag else " VALUE"
            yield from (f"{title}: {flag}{value}" for flag in (*parameter.opts, *parameter.secondary_opts))
    for name, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{title} {name}", inner)


if __name__ == "__main__":
    pinned = PIN.read_text().splitlines() if PIN.exists() else []
    PIN.write_text("".join(f"{fact}\n" for fact in sorted({*pinned, *facts()})))
