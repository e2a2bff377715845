"""Resolve a run's pack, learner, hyperparameters and device, from the user's arguments or from its folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from os import PathLike

from worldloom.agents import Policy
from worldloom.agents.conformance import misspelt_members, require_declared
from worldloom.learners import IMITATION_LEARNER, learner_package, learner_title
from worldloom.ownership import DEMONSTRATIONS
from worldloom.plugins import plugin_versions
from worldloom.runs import Manifest, Run
from worldloom.runs.demonstrations import demonstration_files
from worldloom.runs.manifest import library_versions
from worldloom.runs.retraining import pack_to_train, universe_to_train
from worldloom.runs.teacher_inputs import has_teacher_inputs, with_teacher_inputs
from worldloom.training.devices.selection import choose_device
from worldloom.training.envs.cuda_support import can_step_on, can_step_on_gpu
from worldloom.training.evaluation import load_policy
from worldloom.training.hyperparameters import (
    Hyperparameters,
    OverriddenPack,
    initial_settings,
)
from worldloom.training.imitation.demonstrations import find_demonstrations, read_demonstration_folder
from worldloom.training.imitation.imitation import ImitationConfig
from worldloom.training.learner_classes import default_algorithm, is_plugin_learner, learner_class
from worldloom.training.trainer_setup import TrainerSetup
from worldloom.universe import Universe, load
from worldloom.universe.diagnostics import join_names
from worldloom.universe.relevance.overrides import unused_learner_settings

PathArg = str | PathLike[str]


@dataclass(frozen=True)
class RunConfig:
    """Everything that is needed to start a new run, resolved before anything is written."""

    universe: Universe
    setup: TrainerSetup
    manifest: Manifest
    initial_policy: Policy | None
    notices: list[str]


def configure_run(
    requested: Universe,
    algo: str | None,
    seed: int = 0,
    threads: int = 1,
    *,
    device: str | None = None,
    init_from: PathArg | Policy | None = None,
    overridden: OverriddenPack | None = None,
    teacher: bool = False,
    demonstrations: Sequence[PathArg] = (),
) -> RunConfig:
    """Resolve the arguments of `Trainer.start` into a `RunConfig`. Nothing is written."""
    notices: list[str] = []
    initial_policy = init_from if isinstance(init_from, Policy) else None
    origin, needs_teacher_inputs = None, teacher
    if init_from is not None and not isinstance(init_from, Policy):
        checkpoint, skipped = (source_run := Run.open(init_from)).newest_intact("policy")
        initial_policy, origin = load_policy(source_run, checkpoint.steps), (source_run.name, checkpoint.steps)
        notices += skipped
        needs_teacher_inputs |= source_run.manifest.added_offsets
    universe = with_teacher_inputs(requested) if needs_teacher_inputs else requested
    if universe is not requested:
        reason = "the teacher steers by them" if teacher else "the weights that it starts from read them"
        field = universe.source.kind.teacher_field
        notices.append(f"The run's copy of the pack also observes {field}, as {reason}. Your files are unchanged.")
    loaded_demonstrations, unreadable = find_demonstrations(demonstrations)
    if imitation := ImitationConfig(teacher, loaded_demonstrations) if teacher or loaded_demonstrations else None:
        imitation.check_supported(universe, algo)
        algo = IMITATION_LEARNER
    settings_universe = _settings_universe(requested, algo, overridden)
    overridden = overridden if algo and settings_universe.brain.learner == requested.brain.learner else None
    settings_universe = with_teacher_inputs(settings_universe) if needs_teacher_inputs else settings_universe
    algorithm = algo or default_algorithm(settings_universe)
    learner = learner_class(algorithm, with_imitation=bool(imitation))
    if is_plugin_learner(learner):
        require_declared(learner)
    resolve_settings = cache(
        partial(
            initial_settings, algorithm, settings_universe, overridden, initial_policy, with_imitation=bool(imitation)
        )
    )
    may_step_on_gpu = not learner.reads_worlds and can_step_on_gpu(universe)
    torch_device, device_notices = choose_device(
        device or requested.training.training.device,
        lambda: resolve_settings(on_gpu=may_step_on_gpu).why_the_cpu_is_faster(universe),
    )
    settings = resolve_settings(on_gpu=may_step_on_gpu and can_step_on(universe, torch_device))
    notices = device_notices + notices + unreadable
    if unused := unused_learner_settings(universe, algorithm):
        notices.append(f"{learner_title(algorithm)} does not use {join_names(unused)}.")
    encoder = settings.network.encoder
    notices += settings.notices(universe) + misspelt_members(learner, encoder and encoder.load())
    plugins = plugin_versions(
        kinds=list(universe.source.kind.schemas), learners=[algorithm], encoders=[encoder.type] if encoder else []
    )
    setup = TrainerSetup(
        algorithm, Hyperparameters(learner, universe, settings.model_dump()), seed, threads, torch_device, imitation
    )
    manifest = Manifest(
        pack=universe.name,
        pack_hash=universe.hash,
        algorithm=algorithm,
        learner_package=learner_package(algorithm),
        seed=seed,
        threads=threads,
        device=device,
        weights_from=origin,
        settings=settings.model_dump(),
        versions=library_versions(universe.modules) | plugins,
        teacher=teacher,
        demonstrations=len(loaded_demonstrations),
        added_offsets=universe is not requested or _run_added_teacher_inputs(requested),
    )
    return RunConfig(universe, setup, manifest, initial_policy, notices)


def setup_for_resume(run: Run, threads: int | None, device: str | None) -> tuple[TrainerSetup, list[str]]:
    """Return the setup to resume a run with, and notices. Threads and device default to those it began with."""
    manifest = run.manifest
    run.require_learner()
    hyperparameters = Hyperparameters(
        learner_class(run.algorithm, with_imitation=manifest.uses_imitation), run.universe(1), manifest.settings
    )
    settings = hyperparameters.settings(first := hyperparameters.initial_universe)
    torch_device, notices = choose_device(
        device or manifest.device or run.universe().training.training.device,
        partial(settings.why_the_cpu_is_faster, first),
    )
    imitation = (
        ImitationConfig(manifest.teacher, read_demonstration_folder(run.path / DEMONSTRATIONS, notices))
        if manifest.uses_imitation
        else None
    )
    if (lost := manifest.demonstrations - len(demonstration_files(run.path / DEMONSTRATIONS))) > 0:
        notices.append(f"The run has lost {lost} of its {manifest.demonstrations} demonstrations, and goes on without.")
    threads = manifest.threads if threads is None else threads
    return TrainerSetup(run.algorithm, hyperparameters, run.seed, threads, torch_device, imitation), notices


def _settings_universe(universe: Universe, algo: str | None, overridden: OverriddenPack | None) -> Universe:
    """Return the universe that the learner and its settings are read from.

    If the pack is an earlier run's, they are those that the run used. The new run still stores the pack as it was
    given, and so can be compared with that run as another seed.
    """
    if not (overridden and universe.source.run):
        return universe_to_train(universe, algo)
    return load(pack_to_train(overridden.pack, algo, overridden.overrides), overridden.overrides)


def _run_added_teacher_inputs(universe: Universe) -> bool:
    """Whether the universe is the pack of a run that added the teacher's inputs to its observation."""
    run_folder = universe.source.run
    return has_teacher_inputs(universe) and run_folder is not None and Run.open(run_folder).manifest.added_offsets
