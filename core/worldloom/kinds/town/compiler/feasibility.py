"""Check by simple sums that a town can be survived: that its money and its pivotal meters can last."""

from collections import defaultdict
from functools import reduce
from operator import or_

from worldloom.kinds.town.compiler.affordance_use import ENDLESS_TICKS, hour_bits, max_gains, resolve_use
from worldloom.kinds.town.compiler.symbols import SymbolTable
from worldloom.kinds.town.schema.actions import CustomAction
from worldloom.kinds.town.schema.affordances import Affordance
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe.diagnostics import Severity
from worldloom.universe.findings import Findings

_ALLOW_HINT = "or set training.allow_unfeasible_universe in training.yaml"


def check_feasibility(pack: TownPack, symbols: SymbolTable, findings: Findings) -> None:
    severity: Severity = "warning" if pack.training.training.allow_unfeasible_universe else "error"
    deployed = {number: pack.affordances.affordances[number] for number in symbols.deployed}
    by_actions = [_action_gains(action.custom) for action in symbols.actions if action.custom and action.enabled]
    _check_economy(pack, deployed, any(pack.bars.currency_name in gained for gained in by_actions), severity, findings)
    best = defaultdict[str, float](float)
    for gained in [*map(max_gains, deployed.values()), *by_actions]:
        for meter, amount in gained.items():
            best[meter] = max(best[meter], amount)
    for number, bar in enumerate(pack.bars.bars):
        if bar.tier == "pivotal" and best[bar.name] < bar.base_depletion:
            message = (
                f"{bar.name} loses {bar.base_depletion:g} a step, but nothing restores more than {best[bar.name]:g}"
            )
            path = ("bars", "bars", number, "base_depletion")
            findings.add(severity, "UAC-VAL-005", path, message, f"add an affordance that restores it, {_ALLOW_HINT}")


def _action_gains(action: CustomAction) -> dict[str, float]:
    """Return the net gain of each meter that an action raises. A write counts as 1, as it may fill a meter."""
    net = {
        str(meter): action.effects.get(meter, 0) - action.costs.get(meter, 0) for meter in action.effects | action.costs
    }
    return {meter: amount for meter, amount in net.items() if amount > 0} | {w.variable_id: 1.0 for w in action.writes}


def _check_economy(
    pack: TownPack, deployed: dict[int, Affordance], from_actions: bool, severity: Severity, findings: Findings
) -> None:
    """Compare the money paid and earned by one use of every deployed affordance.

    `from_actions` says that a custom action also earns money.
    """
    money = pack.bars.currency_name
    uses = {number: resolve_use(affordance, pack.clock) for number, affordance in deployed.items()}
    charges = {
        number: (1 if use.ticks == ENDLESS_TICKS else use.ticks)
        * sum(cost.amount for cost in use.costs if cost.meter == money and cost.amount > 0)
        for number, use in uses.items()
    }
    earners = {
        number: amount for number, affordance in deployed.items() if (amount := max_gains(affordance).get(money))
    }
    expenses, income = sum(charges.values()), sum(earners.values())
    if expenses and not income and not from_actions:
        first = next(number for number, charge in charges.items() if charge)
        message = f"{deployed[first].name} costs {money}, but nothing that is deployed earns any"
        path = ("affordances", "affordances", first, "name")
        findings.add(severity, "UAC-VAL-002", path, message, f"add an affordance that pays, {_ALLOW_HINT}")
    if not earners or from_actions:
        return
    path = ("affordances", "affordances", next(iter(earners)), "name")
    if income < expenses:
        message = f"using each affordance once costs {expenses:.3g} in {money} and earns only {income:.3g}"
        findings.warn(
            "UAC-VAL-002", path, message, "the agent will have to work often; raise the pay if that is not meant"
        )
    hours = reduce(or_, (hour_bits(deployed[number].operating_hours) for number in earners)).bit_count()
    if pack.clock and hours < 12:
        message = f"{money} can be earned for only {hours} hours a day"
        findings.warn("UAC-VAL-002", path, message, "widen operating_hours if that is not meant")
