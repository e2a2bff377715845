"""Format a sweep's progress and results, for the terminal and the window alike."""

from collections.abc import Iterator

from worldloom.sweeps import Member, Plan, Row, Sweep
from worldloom_studio.models.wording import compact, counted, dotted, duration

MOST_SEED_COLUMNS = 20


def outline(sweep: Sweep) -> str:
    """Return a line such as "village: 6 runs of 200k steps on the CPU"."""
    plan = sweep.plan
    budget = duration(plan.seconds) if plan.seconds else f"{compact(plan.steps or plan.episodes or 0)} "
    unit = "" if plan.seconds else "steps" if plan.steps else "episodes"
    device = " on the CPU" if plan.device == "cpu" else f" on {plan.device.upper()}" if plan.device else ""
    rounds = f" as a population, over {plan.rounds} rounds" if plan.rounds else ""
    return f"{sweep.pack_name}: {counted(len(sweep.members), 'run')} of {budget}{unit}{device}{rounds}"


def standing(sweep: Sweep) -> str:
    plan, members = sweep.plan, sweep.members
    done = sum(len(member.scores) > sweep.selections for member in members)
    failed = sum(bool(member.error) for member in members)
    place = f"round {sweep.selections + 1} of {plan.rounds}" if plan.rounds else ""
    return dotted(place, f"{done} of {len(members)} runs scored", f"{failed} failed" if failed else "")


def news(sweep: Sweep) -> Iterator[str]:
    """Yield a line for the latest events of each run."""
    for member in sweep.members:
        if member.retries:
            yield f"{member.name} lost its worker and goes on from its last checkpoint (retry {member.retries})"
        if member.scores:
            when = f" after round {len(member.scores)}" if sweep.plan.rounds else ""
            verdict = f"failed: {member.error}" if member.error else f"{sweep.plan.score} {figure(member.score)}"
            yield f"{member.name}{when}: {verdict}"
        if model := member.copied.get(sweep.selections):
            values = ", ".join(sweep.plan.overrides(member.values))
            yield f"{member.name} becomes a copy of {model} after round {sweep.selections}, with {values}"


def axis_names(plan: Plan) -> list[str]:
    """Return the shortest suffix of each axis's address that tells it from the others."""
    paths = [axis.address.split(".") for axis in plan.axes]

    def is_clear(end: list[str]) -> bool:
        return not end[0].isdecimal() and sum(path[-len(end) :] == end for path in paths) == 1

    ends = ((path[start:] for start in reversed(range(len(path))) if is_clear(path[start:])) for path in paths)
    return [".".join(next(end, path)) for end, path in zip(ends, paths, strict=True)]


def seed_columns(plan: Plan) -> range:
    """Return the seeds that get a column. A single seed gets none, since the score is that seed's."""
    return range(plan.first_seed, plan.first_seed + (min(plan.seeds, MOST_SEED_COLUMNS) if plan.seeds > 1 else 0))


def headings(sweep: Sweep) -> list[str]:
    plan = sweep.plan
    score = f"{plan.score} ± 95%" if plan.seeds > 1 else plan.score
    rest = ["copied"] if plan.rounds else [f"seed {seed}" for seed in seed_columns(plan)]
    return ["#", *axis_names(plan), score, *rest]


def row_cells(sweep: Sweep, row: Row) -> list[str]:
    spread, first = row.spread, row.members[0]
    score = (
        figure(spread.mean) + (f" ± {figure(spread.margin)}" if spread.count > 1 else "") if spread else _cell(first)
    )
    if sweep.plan.rounds:
        rest = [", ".join(f"#{name.rpartition('-')[2]} after {after}" for after, name in first.copied.items())]
    else:
        rest = [_cell(member) for member in row.members[: len(seed_columns(sweep.plan))]]
    return [str(row.setting), *row.values, score, *rest]


def figure(score: float | None) -> str:
    return "–" if score is None else f"{score:z,.0f}" if abs(score) >= 100 else f"{score:z.3g}"


def _cell(member: Member) -> str:
    return "failed" if member.error else figure(member.score)
