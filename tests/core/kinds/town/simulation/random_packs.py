"""Random valid packs that use the whole language.

Spaces are small, so that a random walk meets the affordances, and numbers are round, so that meters land exactly
on prices, gates and thresholds.
"""

import itertools
import json
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st

from worldloom.universe import PackSource

SUBSTRATES = {
    "grid 2-D": ("grid", 2),
    "grid 3-D": ("grid", 3),
    "grid N-D": ("gridnd", 4),
    "continuous 1-D": ("continuous", 1),
    "continuous 2-D": ("continuous", 2),
    "continuous 3-D": ("continuous", 3),
    "continuous N-D": ("continuousnd", 4),
    "aspatial": ("aspatial", 0),
}
BOUNDARIES = ("clamp", "wrap", "bounce", "sticky")
METRICS = ("manhattan", "euclidean", "chebyshev")
ENCODINGS = ("relative", "scaled", "absolute")
SEEDED = st.randoms(use_true_random=True)

_EXTRINSIC = (
    *("multiplicative", "constant_base_with_shaped_bonus", "additive_unweighted", "weighted_sum", "polynomial"),
    *("threshold_based", "aggregation", "vfs_variable", "hybrid"),
)
_LEVELS = (0, 0.1, 0.25, 0.3, 0.5, 0.7, 0.75, 1)
_AMOUNTS = (-0.5, -0.1, 0, 0.05, 0.1, 0.125, 0.25, 0.3, 0.6)
_RATES = (0, 0, 0.005, 0.01, 0.03125, 0.05)
_WEIGHTS = (-1, 0.25, 0.5, 1, 2)
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def examples(count):
    """A smaller seed makes no simpler pack, so a failure is reported as it is found."""
    return settings(max_examples=count, phases=[Phase.generate], report_multiple_bugs=False)


def random_pack(random, substrate=None, boundary=None, metric=None, encoding=None):
    """A pack's source. What is not given is drawn."""
    files = _PackGenerator(random, substrate or random.choice(list(SUBSTRATES))).files(
        boundary=boundary or random.choice(BOUNDARIES),
        distance_metric=metric or random.choice(METRICS),
        observation_encoding=encoding or random.choice(ENCODINGS),
    )
    return PackSource("invented", Path(), {f"{stem}.yaml": json.dumps(data).encode() for stem, data in files.items()})


class _PackGenerator:
    def __init__(self, random, substrate):
        self.random, self.pick = random, random.choice
        self.kind, self.axes = SUBSTRATES[substrate]
        self.meters = random.sample(["money", "warmth", "water", "calm"], random.randint(1, 4))
        self.names = ["Well", "Fire", "Mill", "Inn"][: random.randint(1, 4)]
        self.references = self.names + [name.lower() for name in self.names]
        self.scalars = [
            *self.meters,
            "time_sin",
            "time_cos",
            "interaction_progress",
            "lifetime_progress",
            "hour",
            "step",
        ]
        self.scalars += ["tally", "flag", *(["velocity_x", "velocity_magnitude"] if self.axes else [])]
        self.parts = ["stock[0]", "stock[1]", "spot[1]"]

    def chance(self, probability):
        return self.random.random() < probability

    def maybe(self, value, probability=0.5):
        """In a pack, a key with no value counts as absent."""
        return value if self.chance(probability) else None

    def several(self, make, most, least=0):
        return [make() for _ in range(self.random.randint(least, most))]

    def some(self, items, least=0):
        return self.random.sample(items, self.random.randint(least, len(items)))

    def meter(self):
        return self.pick(self.meters)

    def level(self):
        return self.pick(_LEVELS)

    def amounts(self, least=0):
        return self.several(lambda: {"meter": self.meter(), "amount": self.pick(_AMOUNTS)}, 2, least)

    def changes(self):
        return {entry["meter"]: entry["amount"] for entry in self.amounts()}

    def hours(self):
        return [self.random.randint(0, 23), self.random.randint(1, 28)]

    def files(self, **spatial):
        substrate = self.substrate(spatial)
        return {
            "substrate": substrate,
            "bars": self.bars(),
            "cascades": self.cascades(),
            "affordances": {"affordances": [self.affordance(name) for name in self.names]},
            "global_actions": {"custom_actions": [self.action(name) for name in self.some(["HUM", "DIG", "LEAP"])]},
            "variables_reference": self.variables(spatial["observation_encoding"]),
            "cues": self.cues(),
            "drive_as_code": {"drive_as_code": self.reward()},
            "training": self.training(),
        }

    def substrate(self, spatial):
        """Also chooses `spots`, the few points that fixed things share, so that they often coincide."""
        if self.kind == "aspatial":
            return {"type": "aspatial"}
        if self.kind.startswith("continuous"):
            bounds = [self.pick([[0, 2], [-1, 1.5], [0.1, 2.3]]) for _ in range(self.axes)]
            self.spots = [[self.pick([low, 1, high]) for low, high in bounds] for _ in range(3)]
            fan = {"num_directions": self.pick([3, 4, 8]), "num_magnitudes": self.pick([2, 3])}
            block = {
                "bounds": bounds,
                "movement_delta": self.pick([0.3, 0.5, 1, 2.5]),
                "interaction_radius": self.pick([0.5, 1, 1.5, 2]),
                "action_discretization": self.maybe(fan) if self.axes == 2 else None,
            }
            return {"type": self.kind, "continuous": block | spatial | {"start": self.some(self.spots)}}
        sizes = list(self.pick({2: [(3, 5), (7, 2), (1, 14)], 3: [(2, 2, 4), (5, 1, 3)], 4: [(3, 2, 1, 2)]}[self.axes]))
        self.random.shuffle(sizes)
        cells = self.random.sample(list(itertools.product(*map(range, sizes))), 8)
        self.spots, walls = cells[:3], self.some(cells[3:6])
        block = spatial | {"start": self.some(self.spots)}
        if self.kind == "gridnd":
            return {"type": "gridnd", "gridnd": block | {"dimension_sizes": sizes}}
        if self.chance(0.5) or sizes[2:] == [1]:
            block |= dict(zip(("width", "height", "depth"), sizes, strict=False)) | {"walls": walls}
        else:
            marks = dict.fromkeys(walls, "#") | {cells[6]: self.pick("@."), cells[7]: "a"}
            block |= {"map": _draw(sizes, marks), "legend": {"a": self.pick(self.references)}}
        return {"type": "grid", "grid": block}

    def bars(self):
        indices = self.random.sample(range(len(self.meters)), len(self.meters))
        rates = ("base_depletion", "base_move_depletion", "base_interaction_cost")
        bars = [
            {"name": name, "index": index, "initial": self.pick(_LEVELS[3:])}
            | {key: self.pick(_RATES) for key in rates}
            for name, index in zip(self.meters, indices, strict=True)
        ]
        limits = [("<=", 0), ("<=", 0), ("<", 0.1), ("==", 0), ("==", 0.25), (">=", 1), (">", 0.9)]
        deaths = [
            {"meter": self.meter(), "operator": operator, "value": value, "label": f"death {number}"}
            for number, (operator, value) in enumerate(self.several(lambda: self.pick(limits), 2))
        ]
        return {"bars": bars, "terminal_conditions": deaths}

    def cascades(self):
        downhill = list(itertools.combinations(self.meters, 2))
        cascades = [
            {"source": source, "target": target, "threshold": self.pick(_LEVELS[1:]), "strength": self.pick(_RATES[2:])}
            | {"category": self.pick(["early", "late"])}
            for source, target in self.some(downhill)
        ]
        modulations = self.several(
            lambda: (
                {"source": self.meter(), "target": self.meter(), "baseline_depletion": self.pick(_RATES[:4])}
                | {"base_multiplier": self.pick([0.5, 1]), "range": self.pick([0.3, 2.5])}
            ),
            2,
        )
        return {
            "cascades": cascades,
            "modulations": modulations,
            "math_type": self.pick(["gradient_penalty", "multiplier"]),
            "execution_order": self.some(["early", "late", "modulations"]),
        }

    def affordance(self, name):
        kind = self.pick(["instant", "multi_tick", "dual", None])
        gate = {"meter": self.meter()} | self.pick([{"min": 0.25}, {"max": 0.7}, {"min": 0.1, "max": 0.75}])
        capabilities = {
            "multi_tick": {key: self.maybe(self.chance(0.3), 0.8) for key in ("early_exit_allowed", "resumable")},
            "cooldown": {"cooldown_ticks": self.pick([1, 3]), "scope": self.pick(["agent", "global", "place"])},
            "meter_gated": gate,
            "skill_scaling": {"skill": self.meter(), "base_multiplier": self.pick([0.5, 1]), "max_multiplier": 1.7},
            "probabilistic": {"success_probability": self.pick([0, 0.5, 0.5, 1])},
            "prerequisite": {"required_affordances": [self.pick(self.references)]},
        }
        probabilities = {"multi_tick": 0 if kind == "instant" else 0.6, "prerequisite": 0.15}
        chosen = [key for key in capabilities if self.chance(probabilities.get(key, 0.25))]
        return {
            "name": name,
            "id": name.lower(),
            "interaction_type": kind,
            "positions": self.several(lambda: self.pick(self.spots), 2) if self.axes else None,
            "copies": self.maybe(3, 0.4) if name == "Well" else None,
            "costs": self.amounts(),
            "costs_per_tick": self.amounts(),
            "duration_ticks": self.pick([None, 2, 3, 12]),
            "operating_hours": self.maybe(self.hours()),
            "effect_pipeline": {
                "on_start": self.maybe(self.amounts()),
                "per_tick": self.amounts(least=int("multi_tick" in chosen)),
                "on_completion": self.amounts(least=int("probabilistic" in chosen)),
                "on_failure": self.amounts(least=int("probabilistic" in chosen)),
                "on_early_exit": self.amounts(),
            },
            "capabilities": [{"type": key} | capabilities[key] for key in chosen],
            "availability": self.maybe([gate], 0.15),
            "modes": self.maybe({"happy": {"hours": self.maybe(self.hours(), 0.7), "effects": self.changes()}}),
        }

    def action(self, name):
        targets = ["tally", "flag", *self.parts, self.meter()]
        action = {
            "name": name,
            "costs": self.changes(),
            "effects": self.changes(),
            "enabled": self.chance(0.9),
            "writes": self.several(lambda: {"variable_id": self.pick(targets), "expression": self.expression()}, 3),
        }
        if self.axes:
            action["delta"] = self.maybe([self.pick([-7, -2, -1.5, 0, 0, 0.5, 1, 3]) for _ in range(self.axes)])
            action["teleport_to"] = self.maybe(self.pick(self.spots), 0.4)
        return action

    def expression(self, depth=2):
        if depth == 0:
            return str(self.pick(self.pick([self.scalars, self.parts, [0, 0.1, 0.5, 1, 3]])))
        forms = [f"({{}} {sign} {{}})" for sign in ("+", "-", "*", "/", "%", "and", "or", *_COMPARISONS)]
        forms += ["{}", "(-{})", "(not {})", "({} if {} else {})", "abs({})", "floor({})"]
        forms += ["min({}, {})", "max({}, {}, {})", "clip({}, {}, {})"]
        return self.pick(forms).format(*(self.expression(depth - 1) for _ in range(3)))

    def variables(self, encoding):
        own = [
            {"id": "tally", "default": self.level()},
            {"id": "flag", "type": "bool", "default": self.chance(0.5)},
            {"id": "stock", "type": "vecNf", "dims": 2, "default": self.pick([[0.5], [1, -2, 3]])},
            {"id": "spot", "type": "vec2i", "default": [1, 2]},
        ]
        for variable in own:
            variable["lifetime"] = self.pick(["tick", "episode", "episode"])
            variable["scope"] = self.pick(["global", "agent", "agent", "agent_private"])
        redeclared = [{"id": self.meter(), "default": 0.9}, {"id": "time_sin"}]
        fields = [*self.scalars, "stock", "spot", "meters", "cues", "affordance_at_position"]
        if self.axes:
            size = self.axes * (2 if encoding == "scaled" else 1)
            redeclared += [{"id": "position", "type": "vecNf", "dims": size}, {"id": "velocity_x"}]
            fields += ["position", "affordance_offsets"]
        fields += ["grid_encoding", "local_window", "local_view"] if self.kind == "grid" else []
        scales = [None, None, {"kind": "minmax", "min": -1, "max": 3}, {"kind": "zscore", "mean": 0.5, "std": 0.2}]
        exposed = [
            {"source_variable": name, "normalization": self.pick(scales), "exposed_to": self.maybe(["engine"], 0.1)}
            for name in self.some(fields, least=len(fields) - 4)
        ]
        variables = own + [variable for variable in redeclared if self.chance(0.3)]
        self.random.shuffle(variables)
        return {"variables": variables, "exposed_observations": self.maybe(exposed)}

    def cues(self):
        def condition():
            return {"meter": self.meter(), "operator": self.pick(_COMPARISONS), "threshold": self.level()}

        return {
            "simple_cues": [{"cue_id": name, "condition": condition()} for name in self.some(["pale", "flushed"])],
            "compound_cues": [
                {"cue_id": logic, "logic": logic, "conditions": self.several(condition, 3, least=1)}
                for logic in self.some(["all_of", "any_of"])
            ],
        }

    def reward(self):
        def modifier():
            cuts = [0, *sorted(self.random.sample(_LEVELS[1:-1], 2)), 1]
            ranges = [{"min": a, "max": b, "multiplier": self.pick(_WEIGHTS)} for a, b in itertools.pairwise(cuts)]
            subject = self.pick([{"bar": self.meter()}, {"variable": self.pick(self.scalars)}])
            return subject | {"ranges": self.random.sample(ranges, 3)}

        def bar_bonus():
            return {"bar": self.meter(), "center": self.pick([*_LEVELS, 2]), "scale": self.pick(_WEIGHTS)}

        extrinsic = {
            "type": self.pick(_EXTRINSIC),
            "base": self.maybe(self.pick([0, *_WEIGHTS])),
            "base_reward": self.maybe(self.pick([0, *_WEIGHTS])),
            "bars": self.several(self.meter, 3),
            "operation": self.pick([None, "min", "max", "mean", "product"]),
            "bar_bonuses": self.several(bar_bonus, 3),
            "variable_bonuses": self.several(lambda: {"variable": self.pick(self.scalars), "weight": 0.3}, 2),
            "apply_modifiers": self.some(["first", "second"]),
        }
        bounds = self.pick([{"min": 0.2}, {"max": 0.6}, {"min": -0.5, "max": 2}])
        return {
            "modifiers": {"first": modifier(), "second": modifier()},
            "extrinsic": extrinsic,
            "shaping": self.some(self.shaping()),
            "composition": {"normalize": self.chance(0.2), "clip": self.maybe(bounds, 0.2)},
            "retirement_bonus": self.maybe(self.pick([0, 5])),
        }

    def shaping(self):
        def time_range():
            start, end = self.random.randrange(24), self.random.randrange(24)
            return {"start_hour": start, "end_hour": end, "affordance": self.pick(self.references), "multiplier": 1.5}

        def minimum():
            return {"bar": self.meter(), "min_value": self.level()}

        terms = {
            "approach_reward": {"target_affordance": self.pick(self.references), "max_distance": self.pick([1, 2.5])},
            "completion_bonus": {"affordance": self.pick(self.references)},
            "streak_bonus": {"affordance": self.pick(self.references), "min_streak": self.pick([1, 2, 3])},
            "diversity_bonus": {"min_unique_affordances": self.pick([1, 2])},
            "timing_bonus": {"time_ranges": self.several(time_range, 3, least=1)},
            "efficiency_bonus": {"bar": self.meter(), "threshold": self.level()},
            "economic_efficiency": {"money_bar": self.meter(), "min_balance": self.level()},
            "crisis_avoidance": {"bar": self.meter(), "crisis_threshold": self.pick(_LEVELS[1:])},
            "state_achievement": {"conditions": self.several(minimum, 3, least=1)},
            "balance_bonus": {"bars": self.several(self.meter, 3, least=2), "max_imbalance": self.pick(_LEVELS[1:])},
            "vfs_variable": {"variable": self.pick(self.scalars)},
        }
        return [{"type": kind, "weight": self.pick(_WEIGHTS)} | fields for kind, fields in terms.items()]

    def training(self):
        interaction = self.pick(["all", "all", "nearest", "per_affordance"])
        environment = {
            "partial_observability": self.kind == "grid" and self.chance(0.4),
            "vision_range": self.pick([0, 1, 2]),
            "enable_temporal_mechanics": self.chance(0.6),
            "enabled_affordances": self.maybe(self.some(self.references, least=1)),
            "randomize_affordances": self.maybe(True, 0.2),
            "interaction": interaction,
        }
        few = self.some(["WAIT"] if interaction == "per_affordance" else ["WAIT", "INTERACT"])
        return {
            "environment": environment,
            "curriculum": {"max_steps_per_episode": self.pick([7, 30, 500])},
            "training": {"allow_unfeasible_universe": True, "enabled_actions": self.maybe(few, 0.1)},
        }


def _draw(sizes, marks):
    width, height, depth = [*sizes, 1][:3]
    return [
        "\n".join("".join(marks.get((x, y, z)[: len(sizes)], ".") for x in range(width)) for y in range(height))
        for z in range(depth)
    ]
