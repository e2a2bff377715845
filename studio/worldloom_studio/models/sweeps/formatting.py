"""Format a sweep's progress and results, for the terminal and the window alike."""

from collections.abc import Iterator

from worldloom.sweeps import SettingResult, Sweep, SweepRun, SweepSpec
from worldloom_studio.models.formatting import format_compact, format_duration, join_dotted, pluralise

MAX_SEED_COLUMNS = 20


def sweep_summary(sweep: Sweep) -> str:
    """Return a line such as "village: 6 runs of 200k steps on the CPU"."""
    spec = sweep.spec
    budget = format_duration(spec.seconds) if spec.seconds else f"{format_compact(spec.steps or spec.episodes or 0)} "
    unit = "" if spec.seconds else "steps" if spec.steps else "episodes"
    device = " on the CPU" if spec.device == "cpu" else f" on {spec.device.upper()}" if spec.device else ""
    rounds = f" as a population, over {spec.rounds} rounds" if spec.rounds else ""
    return f"{sweep.pack_name}: {pluralise(len(sweep.runs), 'run')} of {budget}{unit}{device}{rounds}"


def progress_text(sweep: Sweep) -> str:
    spec, sweep_runs = sweep.spec, sweep.runs
    done = sum(len(sweep_run.scores) > sweep.selections for sweep_run in sweep_runs)
    failed = sum(bool(sweep_run.error) for sweep_run in sweep_runs)
    round_text = f"round {sweep.selections + 1} of {spec.rounds}" if spec.rounds else ""
    return join_dotted(round_text, f"{done} of {len(sweep_runs)} runs scored", f"{failed} failed" if failed else "")


def event_lines(sweep: Sweep) -> Iterator[str]:
    """Yield a line for the latest events of each run."""
    for sweep_run in sweep.runs:
        if sweep_run.retries:
            yield f"{sweep_run.name} lost its worker and goes on from its last checkpoint (retry {sweep_run.retries})"
        if sweep_run.scores:
            when = f" after round {len(sweep_run.scores)}" if sweep.spec.rounds else ""
            result = (
                f"failed: {sweep_run.error}"
                if sweep_run.error
                else f"{sweep.spec.score} {format_score(sweep_run.score)}"
            )
            yield f"{sweep_run.name}{when}: {result}"
        if source_run := sweep_run.copied.get(sweep.selections):
            values = ", ".join(sweep.spec.overrides(sweep_run.values))
            yield f"{sweep_run.name} becomes a copy of {source_run} after round {sweep.selections}, with {values}"


def axis_names(spec: SweepSpec) -> list[str]:
    """Return the shortest suffix of each axis's address that tells it from the others."""
    paths = [axis.address.split(".") for axis in spec.axes]

    def is_unique(end: list[str]) -> bool:
        return not end[0].isdecimal() and sum(path[-len(end) :] == end for path in paths) == 1

    ends = ((path[start:] for start in reversed(range(len(path))) if is_unique(path[start:])) for path in paths)
    return [".".join(next(end, path)) for end, path in zip(ends, paths, strict=True)]


def seed_columns(spec: SweepSpec) -> range:
    """Return the seeds that get a column. A single seed gets none, since the score is that seed's."""
    return range(spec.first_seed, spec.first_seed + (min(spec.seeds, MAX_SEED_COLUMNS) if spec.seeds > 1 else 0))


def column_headings(sweep: Sweep) -> list[str]:
    spec = sweep.spec
    score = f"{spec.score} ± 95%" if spec.seeds > 1 else spec.score
    rest = ["copied"] if spec.rounds else [f"seed {seed}" for seed in seed_columns(spec)]
    return ["#", *axis_names(spec), score, *rest]


def row_cells(sweep: Sweep, row: SettingResult) -> list[str]:
    estimate, first = row.stats, row.runs[0]
    score = (
        format_score(estimate.mean) + (f" ± {format_score(estimate.margin)}" if estimate.count > 1 else "")
        if estimate
        else _cell(first)
    )
    if sweep.spec.rounds:
        rest = [", ".join(f"#{name.rpartition('-')[2]} after {after}" for after, name in first.copied.items())]
    else:
        rest = [_cell(sweep_run) for sweep_run in row.runs[: len(seed_columns(sweep.spec))]]
    return [str(row.setting), *row.values, score, *rest]


def format_score(score: float | None) -> str:
    return "–" if score is None else f"{score:z,.0f}" if abs(score) >= 100 else f"{score:z.3g}"


def _cell(sweep_run: SweepRun) -> str:
    return "failed" if sweep_run.error else format_score(sweep_run.score)
