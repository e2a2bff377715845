"""The doctor's checks for dead rules: cascades that never fire, and reward terms that never pay.

A rule whose strength or weight is 0 is switched off on purpose, and is not reported.
"""

from collections.abc import Generator

from worldloom.analysis.doctor.case import Case, Checking
from worldloom.analysis.doctor.hacks import REWARD
from worldloom.analysis.doctor.plays import Play


def check_cascades(case: Case) -> Checking:
    town, file, found = case.town, case.town.pack.cascades, []
    meters, temperament = {meter.name: n for n, meter in enumerate(town.meters)}, case.survivor.temperament
    starved: dict[int, Play] = {}
    for number, cascade in enumerate(file.cascades):
        source, path = meters[cascade.source], ("cascades", "cascades", number)
        message = f"The cascade from {cascade.source} to {cascade.target} never fires"
        if file.execution_order and cascade.category not in file.execution_order:
            evidence, hint = "Its category is not in execution_order.", "add its category there"
            found.append(case.finding("inert", (*path, "category"), message, [evidence], hint, case.random.witness()))
            continue
        if not cascade.strength or case.lowest(source) < cascade.threshold:
            continue
        if source not in starved and len(starved) < case.most_probes:
            aim, genes = f"neglecting {cascade.source}", case.survivor.genes
            starved[source] = yield from case.probe(temperament.neglecting(genes, source), aim)
            if case.lowest(source) >= cascade.threshold:
                yield from case.probe(temperament.aiming(genes, source, -0.25), f"running {cascade.source} down")
        if source in starved and case.lowest(source) >= cascade.threshold:
            evidence = (
                f"It acts below {cascade.threshold:g}, and in {case.episodes:,} episodes {cascade.source} never fell "
                f"below {case.lowest(source):.3g}, even when the planner let it."
            )
            hint, witness = f"raise the threshold, or make {cascade.source} run down", starved[source].witness()
            found.append(case.finding("inert", (*path, "threshold"), message, [evidence], hint, witness))
    return found


def check_terms(case: Case) -> Checking:
    reward, found = case.town.pack.reward, []
    is_formula = reward.extrinsic.bars or reward.extrinsic.bar_bonuses or reward.extrinsic.variable_bonuses
    paths = {0: (*REWARD, "extrinsic")} if is_formula else {}
    paths |= {1 + n: (*REWARD, "shaping", n, "type") for n, term in enumerate(reward.shaping) if term.weight}
    yield from _provoke(case, list(paths))
    for term in _silent(case, list(paths)):
        message = f'The reward term "{case.town.reward_terms[term]}" never pays'
        evidence = f"It was 0 on every step of {case.episodes:,} episodes, among them the planner's play for reward."
        hint = "loosen its condition, or remove it"
        found.append(case.finding("inert", paths[term], message, [evidence], hint, case.reward.witness()))
    return found


def _silent(case: Case, terms: list[int]) -> list[int]:
    return [term for term in terms if not any(each.paid[term] for each in case.plays)]


def _provoke(case: Case, terms: list[int]) -> Generator[float, None, None]:
    """While a term is still 0, play probes that try everything once, repeat each affordance, and fill each meter."""
    town, temperament, genes = case.town, case.survivor.temperament, case.survivor.genes
    aims = [(temperament.curious(genes), "trying everything")]
    aims += [(temperament.craving(genes, number), f"using {name}") for name, number in town.deployed.items()]
    aims += [(temperament.aiming(genes, n, 1.25), f"filling {meter.name}") for n, meter in enumerate(town.meters)]
    for aim in aims[: case.most_probes]:
        if _silent(case, terms):
            yield from case.probe(*aim)
