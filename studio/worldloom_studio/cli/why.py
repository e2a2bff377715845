"""`worldloom why`: say how episodes ended, and where their meters went."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from worldloom_studio.cli.console import JsonOption, out, parse_checkpoint_choice, print_json, progress_bar
from worldloom_studio.models.formatting import join_dotted

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Episode
    from worldloom.analysis.ledger import LedgerAccount

ReportJson = dict[str, Any]


def why(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    recording: Annotated[int | None, typer.Option(min=0, help="Explain this recording instead of playing.")] = None,
    checkpoint: Annotated[str | None, typer.Option(help="newest (the default), best, or a step.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**62, help="The first layout; 0 by default.")] = None,
    episodes: Annotated[int | None, typer.Option(min=1, help="Play this many layouts; 1 by default.")] = None,
    stage: Annotated[int | None, typer.Option(min=1, help="Play this stage, and not at full difficulty.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Say why the agent died, from a ledger of every change of every meter."""
    from worldloom.runs import Run

    is_played = recording is None
    if not is_played and (checkpoint, seed, episodes, stage) != (None,) * 4:
        problem = "a recording is already played, so it takes no --checkpoint, --seed, --episodes or --stage"
        raise typer.BadParameter(problem, param_hint="'--recording'")
    choice, seeds = parse_checkpoint_choice(checkpoint or "newest"), range(seed or 0, (seed or 0) + (episodes or 1))
    run = Run.open(folder)
    with progress_bar(transient=True) as bar:
        task = bar.add_task("Playing", total=len(seeds))
        import torch

        from worldloom.analysis.episodes import Episode, play_moments
        from worldloom.analysis.sources import from_checkpoint, from_recording

        torch.set_num_threads(1)
        stream = from_checkpoint(run, choice, seeds[0], stage) if recording is None else from_recording(run, recording)
        episode = Episode.of(stream.policy, stream.moments)
        reports: list[ReportJson] = [
            ({"seed": seeds[0]} if is_played else {"recording": recording}) | _episode_report(episode)
        ]
        universe = episode.universe
        difficulty = universe.stage(stage).difficulty if stage else 1.0
        for layout in seeds[1:]:
            bar.advance(task)
            episode = Episode.of(stream.policy, play_moments(universe, stream.policy, layout, difficulty))
            reports.append({"seed": layout} | _episode_report(episode))

    death_counts = Counter((report["ending"], report["meter"], report["cause"]) for report in reports if report["died"])
    if as_json:
        deaths = [
            {"ending": ending, "meter": meter, "cause": cause, "count": count}
            for (ending, meter, cause), count in death_counts.most_common()
        ]
        print_json({"checkpoint": stream.steps if is_played else None, "episodes": reports, "deaths": deaths})
    elif len(reports) == 1:
        _print_report(reports[0])
    else:
        for report in reports:
            out.print(f"Layout {report['seed']}: {report['sentence']}")
        verb = "died" if universe.is_about_survival else "failed"
        out.print(f"\nIt {verb} in {death_counts.total():,} of {len(reports):,} layouts.")
        for (ending, _, cause), count in death_counts.most_common():
            out.print(f"{count:6,}  {join_dotted(ending, cause)}")


def _episode_report(episode: "Episode") -> ReportJson:
    from worldloom.analysis.events import events_of
    from worldloom.analysis.fates import fate_of
    from worldloom.analysis.ledger import ledger_of

    ledger, events = ledger_of(episode), events_of(episode)
    fate, first, last = fate_of(episode, ledger), episode.first_scene, episode.moments[-1].scene
    refusals = Counter((event.affordance, event.refusal.obstacle) for event in events if event.refusal)
    return {
        "sentence": str(fate),
        "died": fate.died,
        "ending": last.ending,
        "steps": last.step,
        "first_step": first.step,
        "meter": fate.meter,
        "cause": fate.cause.name if fate.died and fate.cause else None,
        "since_step": episode.step_at(fate.safest_index) if fate.meter else first.step,
        "shares": [
            {"cause": cause.name, "kind": cause.kind, "share": fraction}
            for cause, fraction in fate.cause_fractions.items()
        ],
        "meters": {
            start.name: {"start": start.value, "end": end.value, "entries": _entries_json(ledger.meters[start.name])}
            for start, end in zip(first.gauges, last.gauges, strict=True)
            if start.name in ledger.meters
        },
        "reward": _entries_json(ledger.reward),
        "uses": Counter(event.affordance for event in events if event.kind == "used"),
        "refusals": [{"affordance": name, "why": why, "count": count} for (name, why), count in refusals.items()],
    }


def _entries_json(account: "LedgerAccount") -> list[ReportJson]:
    totals = sorted(account.between().items(), key=lambda entry: -abs(entry[1]))
    return [{"cause": cause.name, "kind": cause.kind, "amount": amount} for cause, amount in totals]


def _print_report(report: ReportJson) -> None:
    out.print(report["sentence"], style="bold")
    if first := report["first_step"]:
        out.print(f"The recording begins at step {first:,}, so what follows is from there on.")
    accounts = [
        (f"{name}, from {meter['start']:.4g} to {meter['end']:.4g}", meter["entries"])
        for name, meter in sorted(report["meters"].items(), key=lambda item: item[0] != report["meter"])
    ]
    earned = sum(entry["amount"] for entry in report["reward"])
    span = f"from step {first:,}" if first else "in all"
    for heading, entries in [*accounts, (f"reward, {earned:,.5g} {span}", report["reward"])]:
        out.print(f"\n{heading}")
        for entry in entries:
            out.print(f"{entry['amount']:+12.4f}  {entry['cause']}")
    uses = [f"{name} {count:,}" for name, count in report["uses"].most_common()]
    refusals = [f"{entry['affordance']} {entry['count']:,} ({entry['why']})" for entry in report["refusals"]]
    for heading, items in (("used", uses), ("refused", refusals)):
        if items:
            out.print(f"\n{heading}: {', '.join(items)}")
