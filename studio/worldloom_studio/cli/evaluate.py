"""`worldloom eval`: score a run's policy."""

from pathlib import Path
from typing import Annotated, Any

import typer

from worldloom import WorldloomError
from worldloom.universe import Universe, lesson_of
from worldloom.universe.games.board import BoardGame, Result
from worldloom.universe.schema.games import OPPONENTS
from worldloom.universe.schema.search import MOST_SIMULATIONS
from worldloom_studio.cli.console import (
    CheckpointOption,
    JsonOption,
    checkpoint_choice,
    err,
    load_pack,
    out,
    print_json,
    progress_bar,
)


def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    episodes: Annotated[int, typer.Option(min=1, help="How many to play.")] = 100,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Chooses the layouts.")] = 0,
    checkpoint: CheckpointOption = "newest",
    pack: Annotated[str | None, typer.Option("--pack", metavar="PACK", help="Play in another universe.")] = None,
    stage: Annotated[int | None, typer.Option(min=1, help="Play this stage of the curriculum, from 1.")] = None,
    opponent: Annotated[
        str | None, typer.Option(help=f"On a board: {', '.join(OPPONENTS)}. By default the pack's.")
    ] = None,
    simulations: Annotated[
        int | None, typer.Option(min=0, max=MOST_SIMULATIONS, help="Of each search. With 0, the network alone plays.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Score a run: its best actions, on fresh layouts, at full difficulty. A ragdoll plays the stage it reached."""
    from worldloom.runs import Run

    if opponent not in (None, *OPPONENTS):
        raise typer.BadParameter(f"choose from {', '.join(OPPONENTS)}", param_hint="'--opponent'")
    choice = checkpoint_choice(checkpoint)
    run = Run.open(folder)
    universe, steps = run.as_trained(load_pack(pack)) if pack else run.universe(), run.checkpoint(choice).steps
    stage = universe.stage_to_show(stage, run.checkpoint(steps).played_in.stage)
    lesson, difficulty = lesson_of(universe, stage)
    lesson = lesson.against(opponent) if opponent else lesson
    notices = run.newest_good("policy")[1] if choice == "newest" else []
    with progress_bar() as bar:
        task = bar.add_task("Playing", total=episodes)
        import torch

        from worldloom import training
        from worldloom.agents.transfer import adapt

        torch.set_num_threads(1)  # More only slow a small network down, badly so beside a training.
        policy = training.load_policy(run, steps)
        if simulations is not None:
            if not policy.simulations:
                raise WorldloomError(f"{run.manifest.method} does not search, so it takes no --simulations")
            policy.simulations = simulations
        policy, unmatched = adapt(policy, lesson) if pack else (policy, [])
        for notice in notices + unmatched:
            err.print(notice, style="yellow")
        result = training.evaluate(
            lesson, policy, episodes, seed, lambda done: bar.update(task, completed=done), difficulty=difficulty
        )

    endings = {ending.label: share for ending, share in zip(lesson.endings, result.endings, strict=True)}
    if lesson.cut_off and (unfinished := round(result.endings[lesson.cut_off] * result.episodes)):
        err.print(
            f"{unfinished:,} of {result.episodes:,} episodes had not ended after {lesson.lifespan:,} steps, and were "
            "cut off there. To choose a limit, give `lifespan` in gym.yaml.",
            style="yellow",
        )
    tally = _tally(lesson, result.endings, result.episodes)
    if as_json:
        scores = {name: getattr(result, name) for name in ("episodes", "mean_length", "mean_return", "success_rate")}
        setting = {"lifespan": lesson.lifespan, "checkpoint": steps, "seed": seed, "stage": stage}
        cases = {name: {"passed": passed, "episodes": count} for name, (passed, count) in result.cases.items()}
        print_json(scores | tally | {"endings": endings, "cases": cases} | setting | {"unmatched": unmatched})
        return
    where = f"{universe.name}, stage {stage} ({universe.stage(stage).name})" if stage else universe.name
    out.print(f"{run.name} at step {steps:,}, in {where}, over {result.episodes:,} episodes")
    if tally:
        out.print("  against {opponent}: {wins:,} won, {draws:,} drawn, {losses:,} lost".format(**tally))
        return
    limit = f" of {lesson.lifespan:,} steps" if lesson.cut_off is None else " steps, with no time limit"
    out.print(f"  survival  {result.mean_length:,.1f}{limit}")
    out.print(f"  return    {result.mean_return:,.5g}")
    out.print("  endings   " + ", ".join(f"{label} {share:.0%}" for label, share in endings.items() if share))
    for name, (passed, count) in result.cases.items() if len(result.cases) > 1 else ():
        out.print(f"  {name:9} {passed:,} of {count:,} passed")


def _tally(universe: Universe, shares: tuple[float, ...], episodes: int) -> dict[str, Any]:
    """Return a board game's wins, draws, losses and opponent, or nothing for another kind of universe."""
    if not isinstance(universe, BoardGame):
        return {}
    wins, draws = (round(shares[result] * episodes) for result in (Result.WON, Result.DRAWN))
    return {"wins": wins, "draws": draws, "losses": episodes - wins - draws, "opponent": universe.opponent}
