"""The doctor's checks for dead rules: cascades that never fire, and reward terms that never pay.

A rule whose strength or weight is 0 is switched off on purpose, and is not reported.
"""

from collections.abc import Generator

from worldloom.kinds.town.doctor.context import CheckTask, DoctorContext
from worldloom.kinds.town.doctor.reward_hacking import REWARD_PATH
from worldloom.kinds.town.doctor.rollouts import RolloutStats


def check_cascades(context: DoctorContext) -> CheckTask:
    town, file, findings = context.town, context.town.pack.cascades, []
    meters, space = {meter.name: n for n, meter in enumerate(town.meters)}, context.survival_planner.parameter_space
    neglect_probes: dict[int, RolloutStats] = {}
    for number, cascade in enumerate(file.cascades):
        source, path = meters[cascade.source], ("cascades", "cascades", number)
        message = f"The cascade from {cascade.source} to {cascade.target} never fires"
        if file.execution_order and cascade.category not in file.execution_order:
            evidence, hint = "Its category is not in execution_order.", "add its category there"
            findings.append(
                context.finding(
                    "inert", (*path, "category"), message, [evidence], hint, context.random_rollouts.example()
                )
            )
            continue
        if not cascade.strength or context.meter_min(source) < cascade.threshold:
            continue
        if source not in neglect_probes and len(neglect_probes) < context.max_probes:
            purpose, parameters = f"neglecting {cascade.source}", context.survival_planner.parameters
            neglect_probes[source] = yield from context.probe(space.ignore_meter(parameters, source), purpose)
            if context.meter_min(source) >= cascade.threshold:
                yield from context.probe(
                    space.target_meter(parameters, source, -0.25), f"running {cascade.source} down"
                )
        if source in neglect_probes and context.meter_min(source) >= cascade.threshold:
            evidence = (
                f"It acts below {cascade.threshold:g}, and in {context.episodes:,} episodes {cascade.source} "
                "never fell "
                f"below {context.meter_min(source):.3g}, even when the planner let it."
            )
            hint, example = f"raise the threshold, or make {cascade.source} run down", neglect_probes[source].example()
            findings.append(context.finding("inert", (*path, "threshold"), message, [evidence], hint, example))
    return findings


def check_terms(context: DoctorContext) -> CheckTask:
    reward, findings = context.town.pack.reward, []
    is_formula = reward.extrinsic.bars or reward.extrinsic.bar_bonuses or reward.extrinsic.variable_bonuses
    paths = {0: (*REWARD_PATH, "extrinsic")} if is_formula else {}
    paths |= {1 + n: (*REWARD_PATH, "shaping", n, "type") for n, term in enumerate(reward.shaping) if term.weight}
    yield from _try_to_trigger(context, list(paths))
    for term in _zero_terms(context, list(paths)):
        message = f'The reward term "{context.town.reward_terms[term]}" never pays'
        evidence = f"It was 0 on every step of {context.episodes:,} episodes, among them the planner's play for reward."
        hint = "loosen its condition, or remove it"
        findings.append(
            context.finding("inert", paths[term], message, [evidence], hint, context.reward_rollouts.example())
        )
    return findings


def _zero_terms(context: DoctorContext, terms: list[int]) -> list[int]:
    return [term for term in terms if not any(each.term_was_nonzero[term] for each in context.all_rollouts)]


def _try_to_trigger(context: DoctorContext, terms: list[int]) -> Generator[float, None, None]:
    """While a term is still 0, play probes that try everything once, repeat each affordance, and fill each meter."""
    town, space, parameters = (
        context.town,
        context.survival_planner.parameter_space,
        context.survival_planner.parameters,
    )
    probes = [(space.prefer_unused(parameters), "trying everything")]
    probes += [(space.prefer_affordance(parameters, number), f"using {name}") for name, number in town.deployed.items()]
    probes += [
        (space.target_meter(parameters, n, 1.25), f"filling {meter.name}") for n, meter in enumerate(town.meters)
    ]
    for probe in probes[: context.max_probes]:
        if _zero_terms(context, terms):
            yield from context.probe(*probe)
