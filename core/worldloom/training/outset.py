"""Resolve a run's pack, learner, hyperparameters and device, from the user's arguments or from its folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike

from worldloom.agents import Policy
from worldloom.ownership import DEMONSTRATIONS
from worldloom.runs import Manifest, Run
from worldloom.runs.demonstrations import demonstration_files
from worldloom.runs.manifest import library_versions
from worldloom.runs.offsets import OFFSETS, has_offsets, with_offsets
from worldloom.runs.retraining import pack_to_train, universe_to_train
from worldloom.training.algorithms import default_algorithm, learner_type
from worldloom.training.cuda_arena import steps_on
from worldloom.training.demonstrations import gather, read_folder
from worldloom.training.devices import choose_device
from worldloom.training.evaluation import load_policy
from worldloom.training.gpu_gain import why_the_cpu_is_faster
from worldloom.training.school import Tuition
from worldloom.training.setup import Setup
from worldloom.training.tuning import Overridden, Tuning, first_settings, idle_settings
from worldloom.universe import Universe, load
from worldloom.universe.schema.learners import SEARCHING

Folder = str | PathLike[str]


@dataclass(frozen=True)
class Plan:
    """Everything that is needed to start a new run, resolved before anything is written."""

    universe: Universe
    setup: Setup
    manifest: Manifest
    donor: Policy | None
    notices: list[str]


def plan_run(
    asked: Universe,
    algo: str | None,
    seed: int = 0,
    threads: int = 1,
    *,
    device: str | None = None,
    init_from: Folder | Policy | None = None,
    overridden: Overridden | None = None,
    teacher: bool = False,
    demonstrations: Sequence[Folder] = (),
) -> Plan:
    """Resolve the arguments of `Trainer.start` into a `RunConfig`. Nothing is written."""
    notices: list[str] = []
    donor, origin, wants_offsets = init_from if isinstance(init_from, Policy) else None, None, teacher
    if init_from is not None and not isinstance(init_from, Policy):
        checkpoint, passed_over = (giver := Run.open(init_from)).newest_good("policy")
        donor, origin = load_policy(giver, checkpoint.steps), (giver.name, checkpoint.steps)
        notices += passed_over
        wants_offsets |= giver.manifest.added_offsets
    universe = with_offsets(asked) if wants_offsets else asked
    if universe is not asked:
        reader = "the teacher steers by them" if teacher else "the weights that it starts from read them"
        notices.append(f"The run's copy of the pack also observes {OFFSETS}, as {reader}. Your files are unchanged.")
    shown, unreadable = gather(demonstrations)
    if tuition := Tuition(teacher, shown) if teacher or shown else None:
        tuition.refuse_if_unfit(universe, algo)
        algo = "ppo"
    meant = _as_its_run_used_it(asked, algo, overridden)
    overridden = overridden if algo and meant.brain.learner == asked.brain.learner else None
    meant = with_offsets(meant) if wants_offsets else meant
    algorithm = algo or default_algorithm(meant)
    learner = learner_type(algorithm, taught=bool(tuition))
    settle = partial(first_settings, algorithm, meant, overridden, donor, taught=bool(tuition))
    settings, wanted = settle(on_gpu=False), device or asked.training.training.device
    where, on_device = choose_device(wanted, why_the_cpu_is_faster(universe, settings))
    if not tuition and algorithm not in SEARCHING and steps_on(universe, where):
        settings = settle(on_gpu=True)
    notices = on_device + notices + unreadable + idle_settings(algorithm, universe)
    if settings.worlds == 1 and universe.kind == "town" and algorithm == "dqn":
        notices.append("This pack trains one world at a time, which is slow. The learner PPO runs hundreds.")
    setup = Setup(algorithm, Tuning(learner, universe, settings.model_dump()), seed, threads, where, tuition)
    manifest = Manifest(
        pack=universe.name,
        pack_hash=universe.hash,
        algorithm=algorithm,
        seed=seed,
        threads=threads,
        device=device,
        weights_from=origin,
        settings=settings.model_dump(),
        versions=library_versions(universe.modules),
        teacher=teacher,
        demonstrations=len(shown),
        added_offsets=universe is not asked or (has_offsets(asked) and _had_offsets_added(asked)),
    )
    return Plan(universe, setup, manifest, donor, notices)


def setup_of(run: Run, threads: int | None, device: str | None) -> tuple[Setup, list[str]]:
    """Return the setup to resume a run with, and notices. Threads and device default to those it began with."""
    manifest = run.manifest
    tuning = Tuning(learner_type(run.algorithm, taught=manifest.is_taught), run.universe(1), manifest.settings)
    reason = why_the_cpu_is_faster(tuning.first_pack, tuning.settings(tuning.first_pack))
    where, notices = choose_device(device or manifest.device or run.universe().training.training.device, reason)
    tuition = Tuition(manifest.teacher, read_folder(run.path / DEMONSTRATIONS, notices)) if manifest.is_taught else None
    if (lost := manifest.demonstrations - len(demonstration_files(run.path / DEMONSTRATIONS))) > 0:
        notices.append(f"The run has lost {lost} of its {manifest.demonstrations} demonstrations, and goes on without.")
    threads = manifest.threads if threads is None else threads
    return Setup(run.algorithm, tuning, run.seed, threads, where, tuition), notices


def _as_its_run_used_it(universe: Universe, algo: str | None, overridden: Overridden | None) -> Universe:
    """Return the universe that the learner and its settings are read from.

    If the pack is an earlier run's, they are those that the run used. The new run still stores the pack as it was
    given, and so can be compared with that run as another seed.
    """
    if not (overridden and universe.source.run):
        return universe_to_train(universe, algo)
    return load(pack_to_train(overridden.pack, algo, overridden.overrides), overridden.overrides)


def _had_offsets_added(universe: Universe) -> bool:
    """Whether the universe is the pack of a run that added the affordance offsets to its observation."""
    home = universe.source.run
    return home is not None and Run.open(home).manifest.added_offsets
