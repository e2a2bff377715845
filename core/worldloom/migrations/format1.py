"""Bring the records and state trees of format 1, whose keys were the names of Python attributes, to format 2.

The states of worlds, and so the arrays of recordings and demonstrations, are the same in both.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

Tree = dict[str, Any]
Renames = Mapping[str, "str | tuple[str, Renames]"]
"""A mapping from an old key to the new one, or to the new one and the renames inside its branch."""

_OPTIMIZER = "optimizer", {"_step": "step", "_momentum": "exp_avg", "_squares": "exp_avg_sq"}
_AVERAGES = {"_sums": "sums", "_count": "count"}
_TRANSITIONS = {"allowed": "action_mask", "ended": "done", "memories": "hidden_states"}
_REPLAY = {**_TRANSITIONS, "next_allowed": "next_action_mask", "highest": "max_priority"}

_EVERY_LEARNER: Renames = {
    "_mean_weights": "averaged_weights",
    "_generator": "rng",
    "_optimiser": _OPTIMIZER,
    "_reward_scale": ("reward_scale", {"_returns": "returns", "_squares": "mean_squares", "_count": "count"}),
    "_health": ("metrics", _AVERAGES),
    "_vitals": ("gradient_stats", {"_sample": "sample", "_is_held": "is_held", "_next_update": "next_update"}),
    "_memory": "hidden_state",
}
_PPO: Renames = {
    "_rollout": ("rollout", {**_TRANSITIONS, "log_probabilities": "log_probs"}),
    "_order": "minibatch_order",
    "_batches_done": "minibatches_done",
    "_explained_variance": "explained_variance",
    "_uncertainty": "normalised_entropy",
    "_pace_kept": "lr_scale",
    "_spread_given": "initial_std",
}
_IMITATION: Renames = {
    "weaning": (
        "imitation_schedule",
        {
            "_reviewed_at": "reviewed_at",
            "_least_loss": "best_loss",
            "_stalls": "stalls",
            "_success": "success",
            "_best_success": "best_success",
        },
    ),
    "_advice": "teacher_actions",
    "_since_point": ("imitation_metrics", _AVERAGES),
    "_since_review": ("review_metrics", _AVERAGES),
}
_DEMONSTRATIONS: Renames = {**_IMITATION, "_tape": ("demonstrations", {"_moved": "offset", "_memory": "hidden_state"})}
_DQN: Renames = {
    "_target": "target_network",
    "_replay": ("replay", _REPLAY),
    "_episodes": "episodes",
    "_steps_since_update": "steps_since_update",
}
_MUZERO: Renames = {
    "_target": "target_network",
    "_buffer": ("replay", {**_REPLAY, "shares": "policy_target", "moves": "sampled_actions", "chance": "chance_codes"}),
    "_ages": "episode_steps",
    "_searches": "searches",
    "_updates_owed": "updates_owed",
    "_reanalyses_owed": "reanalyses_owed",
    "_uncertainty": "normalised_entropy",
}

_INTRINSIC_MODEL: Renames = {
    "_factors": "hash_coefficients",
    "_counts": "counts",
    "_networks": "networks",
    "_target": "target_network",
    "_predictor": "predictor",
    "_optimiser": _OPTIMIZER,
    "_spread": ("error_stats", {"_moments": "moments", "_count": "count"}),
    "_waiting": ("batch", {"_rows": "rows", "_count": "count"}),
}
_TRAINING: Renames = {
    "journal": (
        "stats",
        {
            "log": ("episodes", {"_first": "first", "_lengths": "lengths", "_returns": "returns", "_recent": "recent"}),
            "steps_at_point": "steps_at_log",
            "_seconds_at_point": "seconds_at_log",
            "_recent_speed": "steps_per_second",
            "_terms": "reward_term_sums",
            "_factors": "reward_factor_sums",
            "_steps_summed": "steps_summed",
            "_settled_at": "settled_at",
        },
    ),
    "course": ("curriculum", {"_steps": "steps", "_seen": "episodes_by_world", "_recent": "recent"}),
    "novelty": (
        "intrinsic",
        {
            "measure": ("model", _INTRINSIC_MODEL),
            "_faded": "weight_scale",
            "_lengths": "episode_lengths",
            "_paid": "reward_sums",
            "_steps": "steps",
        },
    ),
    "evaluator": ("evaluator", {"readings": "results", "_due_at": "due_at", "_metrics": "metrics"}),
    "teacher": ("teacher", {"_genes": "parameters", "_prepared_for": "prepared_for"}),
}
_RECORDING_CRITERIA: Renames = {
    "_returns": "returns",
    "_stage": "stage",
    "_episodes_at_stage": "episodes_at_stage",
    "_stage_has_changed": "stage_has_changed",
}

_NETWORK_SPEC: Renames = {
    "senses": "input_groups",
    "lookahead": ("search", {"learns_codes": "learns_chance_codes", "game": "game_files"}),
}
_TENSORS: Renames = {
    "box.log_spread": "gaussian_head.log_std",
    **{f"box.{name}": f"gaussian_head.{name}" for name in ("low", "high", "centre", "radius")},
}
_DYNAMICS_MODULES = {
    "fall": "chance_step",
    "foreseeing": "afterstate_layer",
    "odds": "afterstate_head",
    "coder": "chance_encoder",
    "reading": "reward_layer",
    "mixing": "hidden",
    "change": "output",
}


def migrate_manifest(record: Tree) -> Tree:
    """Migrate run.json, whose worlds never grew. Its format stays, as a pack with none of its own has its run's."""
    return record | {"settings": {"tuned_for_gpu": False, "max_worlds": None} | record["settings"]}


def migrate_checkpoint_record(summary: Tree) -> Tree:
    """Migrate the summary in checkpoint.json."""
    return summary | {"next_pack_version": None, "next_stage": None, "steering": []}


def migrate_stage_commands(
    recorded: list[tuple[int, str]], stages_at_start: Iterable[str], is_held: Callable[[], bool]
) -> list[tuple[int, str]]:
    """Infer when the user forced or held a stage, which format 1 did not note.

    Its runs still show a stage that was forced before the first step, and one that is held at the end.
    """
    forced = [(0, f'stage "{name}" forced') for name in stages_at_start]
    held = [(0, "stage held")] if not recorded and is_held() else []
    return [*recorded, *(event for event in forced if event not in recorded), *held]


def migrate_recording(record: Tree) -> Tree:
    """Migrate recording.json."""
    return _rename_keys(record, {"stretches": "segments"}) | {"format": 2}


def migrate_metric_name(name: str) -> str:
    """Migrate a curve's name, which may end in a layer's. A resumed run also logs today's names, and those stay."""
    metric, slash, layer = name.partition("/")
    return metric + slash + _rename_module(layer)


def migrate_policy(tree: Tree) -> Tree:
    """Migrate the policy of a checkpoint or of an exported file."""
    spec = _rename_keys(tree["blueprint"], _NETWORK_SPEC) | {"observation_members": [], "scales_tiny_inputs": False}
    return tree | {"blueprint": spec, "weights": _rename_tensors(tree["weights"])}


def migrate_training_state(old: Tree) -> Tree:
    """Migrate the `training` part of a checkpoint."""
    tree = _rename_keys(old, _TRAINING)
    episodes = int(tree["curriculum"]["episodes_by_world"].clip(0).sum())  # No world was ever a copy of another.
    recorder = _migrate_recorder(tree["recorder"]) | {"advance_is_near": tree.pop("near")}
    curriculum = tree["curriculum"] | {"episodes": episodes}
    learner = _migrate_learner(tree["learner"]) | ({"teacher": tree.pop("teacher")} if "teacher" in tree else {})
    return tree | {"learner": learner, "curriculum": curriculum, "recorder": recorder}


def _migrate_learner(old: Tree) -> Tree:
    """Migrate a learner's state. A built-in one is recognised by having all its keys, and a plug-in's keys stay."""
    renames = dict(_EVERY_LEARNER)
    for family in (_PPO, _IMITATION, _DEMONSTRATIONS, _DQN, _MUZERO):
        if family.keys() <= old.keys():
            renames |= family
    taken = {new if isinstance(new, str) else new[0] for new in renames.values()}
    tree = _rename_keys(old, {key: f"own_{key}" for key in taken} | renames)
    if "_rollout" in renames:
        tree["rollout"] |= {"steps": tree.pop("_filled")}
    networks = (key for key, part in tree.items() if isinstance(part, dict) and "normaliser.columns" in part)
    return tree | {key: _rename_tensors(tree[key]) for key in networks}


def _rename_tensors(weights: Tree) -> Tree:
    return {_rename_module(name): tensor for name, tensor in _rename_keys(weights, _TENSORS).items()}


def _rename_module(path: str) -> str:
    if not path.startswith("dynamics."):
        return path
    return ".".join(_DYNAMICS_MODULES.get(name, name) for name in path.split("."))


def _migrate_recorder(old: Tree) -> Tree:
    episodes = {}
    for index, episode in old["episodes"].items():
        segments = {segment_key: segment | {"trace": None} for segment_key, segment in episode["stretches"].items()}
        episodes[index] = _rename_keys(episode, {"stretches": "segments"}) | {"segments": segments}
    return _rename_keys(old, {"judge": ("criteria", _RECORDING_CRITERIA)}) | {"episodes": episodes}


def _rename_keys(tree: Tree, renames: Renames) -> Tree:
    renamed = {}
    for key, part in dict(tree).items():
        new = renames.get(key, key)
        name, inner = (new, {}) if isinstance(new, str) else new
        renamed[name] = _rename_keys(part, inner) if inner and isinstance(part, dict) else part
    return renamed
