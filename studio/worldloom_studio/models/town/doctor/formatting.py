"""Format the doctor's scores for display."""

from worldloom.kinds.town.doctor.diagnosis import ConfidenceInterval, Diagnosis, Player, PlayerScore
from worldloom_studio.models.formatting import format_compact, format_score, pluralise

PLAYERS: tuple[Player, ...] = ("planner", "reward_planner", "best_constant", "random")
"""The doctor's players, in the order in which they are shown."""

COMPILING = "Compiling the planner, which happens once…"

_NAMES = {"planner": "planner", "reward_planner": "reward planner", "random": "random"}


def player_name(player: Player, score: PlayerScore | None = None) -> str:
    """Return a player's name, such as "planner" or "always WAIT"."""
    return _NAMES.get(player) or (score.label[:1].lower() + score.label[1:] if score else "constant action")


def format_margin(estimate: ConfidenceInterval) -> str:
    """Format the wider side of a confidence interval, such as "±4.2". Empty where episodes hardly differ."""
    half = max(estimate.high - estimate.mean, estimate.mean - estimate.low)
    return f"±{format_compact(half, 2 if half >= 1 else 1)}" if half > max(2e-3 * abs(estimate.mean), 1e-3) else ""


def format_interval(estimate: ConfidenceInterval) -> str:
    """Format a mean with its confidence interval, such as "135 (131 to 139)"."""
    ends = f" ({format_score(estimate.low)} to {format_score(estimate.high)})" if format_margin(estimate) else ""
    return format_score(estimate.mean) + ends


def player_details(player: Player, score: PlayerScore) -> str:
    """Return all of one player's results, a line each."""
    lines = [
        f"{score.label}, over {pluralise(score.episodes, 'episode')}, with 95% confidence intervals",
        f"Survival: {format_interval(score.survival)} steps",
        f"Return: {format_interval(score.returns)}",
        f"Lived to the end: {score.success_rate:.0%}",
    ]
    return "\n".join([*lines, *["This much is known to be reachable. More may be."] * ("planner" in player)])


def no_findings_text(diagnosis: Diagnosis) -> str:
    """Return the message for an examination without findings."""
    score = diagnosis.scores["planner"]
    lived = f"{round(score.success_rate * score.episodes)} of {pluralise(score.episodes, 'episode')}"
    return f"The planner lived to the end in {lived}, and none of the checks found a flaw."
