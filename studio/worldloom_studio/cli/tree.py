"""`worldloom tree`: show the search behind one move, and what a learned model expected to follow."""

from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from worldloom import WorldloomError
from worldloom.universe import Universe
from worldloom_studio.cli.console import CheckpointOption, JsonOption, checkpoint_choice, err, out, print_json

if TYPE_CHECKING:
    from worldloom.analysis.deliberation import Deliberation

Entry = dict[str, Any]


def tree(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run of a learner that searches.")],
    step: Annotated[int, typer.Option(min=0, help="Show the move that follows so many steps.")] = 0,
    depth: Annotated[int, typer.Option(min=1, max=100, help="How many levels of the tree to list.")] = 2,
    seed: Annotated[int, typer.Option(min=0, max=2**62, help="Chooses the episode.")] = 0,
    checkpoint: CheckpointOption = "newest",
    as_json: JsonOption = False,
) -> None:
    """Play an episode, and show the search tree of one of its moves."""
    from worldloom.runs import Run

    choice, run = checkpoint_choice(checkpoint), Run.open(folder)
    with err.status("Playing"):
        import torch

        from worldloom.analysis.episodes import Episode
        from worldloom.analysis.forecasts import forecasts
        from worldloom.analysis.sources import from_checkpoint

        torch.set_num_threads(1)
        showing = from_checkpoint(run, choice, seed)
        if not (lookahead := showing.policy.network.blueprint.search):
            raise WorldloomError(f"{run.manifest.method} does not search\nhint: train with --algo muzero, or alphazero")
        episode = Episode.of(showing.policy, islice(showing.moments, step, step + lookahead.unroll + 1))
    if not episode.moments or not (thought := episode.moments[0].thought.deliberation):
        raise WorldloomError(f"the episode is over before it has a move after step {step:,}")
    universe, expected = episode.universe, forecasts(episode, 0)
    branches, line = _branches(thought, universe, 0, depth), thought.best_line(universe)
    if as_json:
        facts = {"step": step, "simulations": thought.tree.simulations, "value": thought.tree.value()}
        print_json(facts | {"best_line": line, "branches": branches, "forecasts": [*map(asdict, expected)]})
        return
    out.print(f"After step {step:,}: {thought.tree.simulations:,} simulations, value {thought.tree.value():z.3g}")
    out.print(f"Best line: {', '.join(line)}\n\n{'':24}visits   prior     value")
    _print(branches, 0)
    if expected:
        out.print("\nThe model's prediction, and in brackets what happened:")
    for each in expected:
        reward, value = (f"{guess:z.3g} ({fact:z.3g})" for guess, fact in (each.reward, each.value))
        out.print(f"  {each.action:<22}reward {reward}, value {value}")


def _branches(thought: "Deliberation", universe: Universe, node: int, depth: int) -> list[Entry]:
    """Return a node's edges as nested JSON, down to `depth`. Below the root, only visited edges are listed."""
    return [
        {
            "move": thought.label(universe, node, branch.slot),
            "visits": branch.visits,
            "prior": branch.prior,
            "value": branch.value,
            "branches": _branches(thought, universe, branch.node, depth - 1) if branch.node and depth > 1 else [],
        }
        for branch in thought.tree.branches(node)
        if branch.visits or not node
    ]


def _print(branches: list[Entry], level: int) -> None:
    for entry in branches:
        value = "" if entry["value"] is None else f"{entry['value']:z.3g}"
        out.print(f"{'  ' * (level + 1) + entry['move']:<24}{entry['visits']:6,}{entry['prior']:8.1%}{value:>10}")
        _print(entry["branches"], level + 1)
