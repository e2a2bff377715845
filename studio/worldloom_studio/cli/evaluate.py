"""`worldloom eval`: score a run's policy."""

from pathlib import Path
from typing import Annotated, Any

import typer

from worldloom import WorldloomError
from worldloom.agents.muzero.config import MAX_SIMULATIONS
from worldloom.universe import Universe, universe_and_difficulty
from worldloom_studio.cli.console import (
    CheckpointOption,
    JsonOption,
    err,
    load_pack,
    out,
    parse_checkpoint_choice,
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
        str | None, typer.Option(help="In a game for two, such as random or perfect. By default the pack's.")
    ] = None,
    simulations: Annotated[
        int | None,
        typer.Option(min=0, max=MAX_SIMULATIONS, help="Simulations in each search. With 0, the network alone plays."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Score a run: its best actions, on fresh layouts, at full difficulty. A ragdoll plays the stage it reached."""
    from worldloom.runs import Run

    choice = parse_checkpoint_choice(checkpoint)
    run = Run.open(folder)
    universe, steps = run.with_added_inputs(load_pack(pack)) if pack else run.universe(), run.checkpoint(choice).steps
    stage = universe.stage_to_show(stage, run.checkpoint(steps).default_pack_and_stage.stage)
    stage_universe, difficulty = universe_and_difficulty(universe, stage)
    stage_universe = stage_universe.against(opponent) if opponent else stage_universe
    if opponent and stage_universe.opponents and opponent not in stage_universe.opponents:
        raise WorldloomError(f'there is no opponent "{opponent}"\nhint: choose from {", ".join(universe.opponents)}')
    notices = run.newest_intact("policy")[1] if choice == "newest" else []
    with progress_bar() as bar:
        task = bar.add_task("Playing", total=episodes)
        import torch

        from worldloom import training
        from worldloom.agents.transfer import adapt_policy

        torch.set_num_threads(1)  # More only slow a small network down, badly so beside a training.
        policy = training.load_policy(run, steps)
        if simulations is not None:
            if not policy.simulations:
                raise WorldloomError(f"{run.manifest.method} does not search, so it takes no --simulations")
            policy.simulations = simulations
        policy, unmatched = adapt_policy(policy, stage_universe) if pack else (policy, [])
        for notice in notices + unmatched:
            err.print(notice, style="yellow")
        result = training.evaluate(
            stage_universe, policy, episodes, seed, lambda done: bar.update(task, completed=done), difficulty=difficulty
        )

    endings = {ending.label: fraction for ending, fraction in zip(stage_universe.endings, result.endings, strict=True)}
    if stage_universe.cut_off and (unfinished := round(result.endings[stage_universe.cut_off] * result.episodes)):
        err.print(
            f"{unfinished:,} of {result.episodes:,} episodes had not ended after {stage_universe.lifespan:,} "
            "steps, and were "
            "cut off there. To choose a limit, give `lifespan` in gym.yaml.",
            style="yellow",
        )
    game_results = _win_draw_loss(stage_universe, result.endings, result.episodes)
    if as_json:
        scores = {name: getattr(result, name) for name in ("episodes", "mean_length", "mean_return", "success_rate")}
        setting = {"lifespan": stage_universe.lifespan, "checkpoint": steps, "seed": seed, "stage": stage}
        cases = {name: {"passed": passed, "episodes": count} for name, (passed, count) in result.cases.items()}
        print_json(scores | game_results | {"endings": endings, "cases": cases} | setting | {"unmatched": unmatched})
        return
    where = f"{universe.name}, stage {stage} ({universe.stage(stage).name})" if stage else universe.name
    out.print(f"{run.name} at step {steps:,}, in {where}, over {result.episodes:,} episodes")
    if game_results:
        out.print("  against {opponent}: {wins:,} won, {draws:,} drawn, {losses:,} lost".format(**game_results))
        return
    limit = f" of {stage_universe.lifespan:,} steps" if stage_universe.cut_off is None else " steps, with no time limit"
    out.print(f"  survival  {result.mean_length:,.1f}{limit}")
    out.print(f"  return    {result.mean_return:,.5g}")
    out.print("  endings   " + ", ".join(f"{label} {fraction:.0%}" for label, fraction in endings.items() if fraction))
    for name, (passed, count) in result.cases.items() if len(result.cases) > 1 else ():
        out.print(f"  {name:9} {passed:,} of {count:,} passed")


def _win_draw_loss(universe: Universe, fractions: tuple[float, ...], episodes: int) -> dict[str, Any]:
    """Return the wins, draws, losses and opponent of a game that has opponents. Its first ending is the draw."""
    if not universe.opponents:
        return {}
    wins, draws = (round(fractions[result] * episodes) for result in (universe.success, 0))
    return {"wins": wins, "draws": draws, "losses": episodes - wins - draws, "opponent": universe.opponent}
