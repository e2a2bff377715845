"""Print the doctor's results, as text or as JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.table import Table
from rich.text import Text

from worldloom.universe import PackSource
from worldloom_studio.cli.console import out, print_json
from worldloom_studio.models.formatting import pluralise

if TYPE_CHECKING:
    from worldloom.kinds.town.doctor.balance import BalancePoint
    from worldloom.kinds.town.doctor.diagnosis import ConfidenceInterval, Diagnosis, Player, PlayerScore
    from worldloom.kinds.town.doctor.numbers import PackNumber

_LOWER_BOUND_NOTE = "The planner's score is known to be reachable. It is no proof that more is not."
_HEADINGS = {"random": "Random", "best_constant": "Constant", "planner": "Planner", "reward_planner": "For reward"}
_BAR_WIDTH = 20


def survival_summary(diagnosis: "Diagnosis") -> str:
    """Return one line with each player's mean survival so far."""
    return ", ".join(
        f"{_HEADINGS[player].lower()} {score.survival.mean:,.0f}" for player, score in diagnosis.scores.items()
    )


def print_diagnosis(diagnosis: "Diagnosis", videos: Mapping[object, Path], as_json: bool) -> None:
    town = diagnosis.town
    if as_json:
        findings = [each.as_json() | {"video": _optional_str(videos.get(each))} for each in diagnosis.findings]
        header = {"pack": town.name, "hash": town.hash, "lifespan": town.lifespan, "complete": diagnosis.is_final}
        print_json(header | _scores_json(diagnosis.scores) | {"findings": findings, "notes": diagnosis.notes})
        return
    lifespan = town.training.curriculum.max_steps_per_episode
    table = _table("", "Survival", "Return", "To the end", "Episodes")
    for score in diagnosis.scores.values():
        figures = (
            _format_interval(score.survival, ",.0f"),
            _format_interval(score.returns, ",.1f"),
            f"{score.success_rate:.0%}",
        )
        table.add_row(Text(score.label), *figures, f"{score.episodes:,}")
    out.print(f"{town.name}: {town.summary} · a lifespan of {lifespan:,} steps\n", table, "", sep="\n")
    out.print("± is a 95% confidence interval.", _LOWER_BOUND_NOTE, *diagnosis.notes, sep="\n", style="dim")
    for finding in diagnosis.findings:
        out.print(Text.assemble("\n", (finding.code, "bold yellow"), ": ", (finding.message, "bold")))
        lines = [f"--> {finding.file}:{finding.line}:{finding.column}", *finding.evidence, f"hint: {finding.hint}"]
        for line in lines + ([f"watch: {videos[finding]}"] if finding in videos else []):
            out.print(f"  {line}")
    if diagnosis.is_final:
        out.print(f"\n{pluralise(len(diagnosis.findings), 'finding')}." if diagnosis.findings else "\nNo findings.")


def print_balance(number: "PackNumber", points: Sequence["BalancePoint"], as_json: bool) -> None:
    if as_json:
        rows = [
            {"value": p.value, "lifespan": p.lifespan, "problem": p.problem} | _scores_json(p.scores) for p in points
        ]
        print_json({"number": number.address, "value": number.value, "points": rows})
        return
    players = list(dict.fromkeys(player for point in points for player in point.scores))
    table = _table("Value", *(_HEADINGS[player] for player in players), "")
    for point in (point for point in points if point.scores):
        value = f"{point.value:g}" + " (now)" * (point.value == number.value)
        filled = round(_BAR_WIDTH * point.scores["planner"].survival.mean / point.lifespan)
        bar = "█" * filled + "·" * (_BAR_WIDTH - filled)
        table.add_row(value, *(_format_interval(point.scores[player].survival, ",.0f") for player in players), bar)
    out.print(f"Steps survived as {number.address} changes\n", table, "", sep="\n")
    for point in (point for point in points if point.problem):
        out.print(f"At {point.value:g} the pack does not compile: {point.problem}", style="yellow")
    capped_lifespan = next((point.lifespan for point in points if point.is_lifespan_capped), None)
    whole = f"the steps played, which are at most the first {capped_lifespan:,}" if capped_lifespan else "the lifespan"
    out.print(f"Each bar is the planner's share of {whole}. {_LOWER_BOUND_NOTE}", style="dim")


def print_numbers(source: PackSource, as_json: bool) -> None:
    from worldloom.kinds.town.doctor.numbers import numbers_in

    values = {number.address: number.value for number in numbers_in(source)}
    if as_json:
        print_json({"numbers": values})
    else:
        out.print("\n".join(f"{address} = {value:g}" for address, value in values.items()))


def _scores_json(scores: Mapping["Player", "PlayerScore"]) -> dict[str, Any]:
    def details(score: "PlayerScore") -> dict[str, Any]:
        estimates = {"survival": asdict(score.survival), "return": asdict(score.returns)}
        return {"label": score.label, "episodes": score.episodes, "success_rate": score.success_rate} | estimates

    return {
        "survival": {player: score.survival.mean for player, score in scores.items()},
        "return": {player: score.returns.mean for player, score in scores.items()},
        "scores": {player: details(score) for player, score in scores.items()},
    }


def _table(first: str, *headings: str) -> Table:
    table = Table(first, box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, justify="right")
    return table


def _format_interval(interval: "ConfidenceInterval", format_spec: str) -> str:
    return (
        f"{interval.mean:{format_spec}} ± "
        f"{max(interval.mean - interval.low, interval.high - interval.mean):{format_spec}}"
    )


def _optional_str(path: Path | None) -> str | None:
    return None if path is None else str(path)
