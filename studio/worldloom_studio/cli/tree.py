"""`worldloom tree`: show the search behind one move, and what a learned model expected to follow."""

from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from worldloom import WorldloomError
from worldloom.universe import Universe
from worldloom_studio.cli.console import CheckpointOption, JsonOption, err, out, parse_checkpoint_choice, print_json

if TYPE_CHECKING:
    from worldloom.analysis.network.tree_report import TreeReport

BranchJson = dict[str, Any]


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

    choice, run = parse_checkpoint_choice(checkpoint), Run.open(folder)
    with err.status("Playing"):
        import torch

        from worldloom.analysis.episodes import Episode
        from worldloom.analysis.search.forecasts import forecasts
        from worldloom.analysis.sources import from_checkpoint

        torch.set_num_threads(1)
        stream = from_checkpoint(run, choice, seed)
        if not (search_spec := stream.policy.network.spec.search):
            raise WorldloomError(f"{run.manifest.method} does not search\nhint: train with --algo muzero, or alphazero")
        episode = Episode.of(stream.policy, islice(stream.moments, step, step + search_spec.unroll + 1))
    if not episode.moments or not (report := episode.moments[0].thought.tree_report):
        raise WorldloomError(f"the episode is over before it has a move after step {step:,}")
    universe, predictions = episode.universe, forecasts(episode, 0)
    branches, variation = _branches_json(report, universe, 0, depth), report.principal_variation(universe)
    if as_json:
        header = {"step": step, "simulations": report.tree.simulations, "value": report.tree.value()}
        print_json(header | {"best_line": variation, "branches": branches, "forecasts": [*map(asdict, predictions)]})
        return
    out.print(f"After step {step:,}: {report.tree.simulations:,} simulations, value {report.tree.value():z.3g}")
    out.print(f"Best line: {', '.join(variation)}\n\n{'':24}visits   prior     value")
    _print_branches(branches, 0)
    if predictions:
        out.print("\nThe model's prediction, and in brackets what happened:")
    for each in predictions:
        reward, value = (f"{predicted:z.3g} ({actual:z.3g})" for predicted, actual in (each.reward, each.value))
        out.print(f"  {each.action:<22}reward {reward}, value {value}")


def _branches_json(report: "TreeReport", universe: Universe, node: int, depth: int) -> list[BranchJson]:
    """Return a node's edges as nested JSON, down to `depth`. Below the root, only visited edges are listed."""
    return [
        {
            "move": report.edge_label(universe, node, branch.slot),
            "visits": branch.visits,
            "prior": branch.prior,
            "value": branch.q_value,
            "branches": _branches_json(report, universe, branch.node, depth - 1) if branch.node and depth > 1 else [],
        }
        for branch in report.tree.branches(node)
        if branch.visits or not node
    ]


def _print_branches(branches: list[BranchJson], level: int) -> None:
    for entry in branches:
        value = "" if entry["value"] is None else f"{entry['value']:z.3g}"
        out.print(f"{'  ' * (level + 1) + entry['move']:<24}{entry['visits']:6,}{entry['prior']:8.1%}{value:>10}")
        _print_branches(entry["branches"], level + 1)
