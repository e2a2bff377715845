"""Decide which settings under `search` a learner reads, without importing the learners."""

from worldloom.universe.kinds import Kind
from worldloom.universe.schema.search import Search


def default_root(algorithm: str, kind: Kind) -> str:
    """Return the default `search.root`. Chance outcomes make simulations costly, which suits Gumbel."""
    return "gumbel" if algorithm == "gumbel-muzero" or kind.has("chance_outcomes") else "puct"


def is_search_key_relevant(key: str, algorithm: str, search: Search, kind: Kind) -> bool:
    """Whether this algorithm reads a key of the `search` section on this kind of pack."""
    is_gumbel, uses_simulator = (search.root or default_root(algorithm, kind)) == "gumbel", algorithm == "alphazero"
    conditions = {
        "considered": is_gumbel,
        **dict.fromkeys(
            (
                "exploration",
                "noise_share",
                "noise_alpha",
            ),
            not is_gumbel,
        ),
        **dict.fromkeys(("temperature", "cooling_updates"), not is_gumbel),
        "samples": algorithm == "sampled-efficientzero",
        "chance_codes": algorithm == "stochastic-muzero" and not kind.has("chance_outcomes"),
        "self_play": kind.may_have("two_players"),
        "symmetries": kind.may_have("symmetries") and not kind.has("continuous_actions"),
        **dict.fromkeys(("unroll", "consistency_weight"), not uses_simulator),
        "support": not (uses_simulator and kind.has("two_players") and search.self_play is not False),
    }
    return conditions.get(key, True)
