"""The benchmarks behind `worldloom bench` and the window's Benchmark tool."""

import pkgutil
from dataclasses import dataclass

from worldloom.universe import load
from worldloom_studio.bench.figures import Figures, Unfit


@dataclass(frozen=True)
class Benchmark:
    function: str
    """The function as `module:name` within this package, imported lazily. It takes a pack and yields measurements."""
    summary: str
    long: bool = False
    """Whether it takes ten minutes or more."""
    aside: bool = False
    """Whether it is left out when a pack is named, as it tests learners or plots on a task of its own."""
    quick: bool = False
    """Whether it takes only seconds, so that the window runs it by default."""
    towns: bool = False
    """Whether it measures only towns."""

    def figures(self, pack: str) -> Figures:
        """Run the benchmark in this process."""
        if self.towns and not (universe := load(pack)).source.kind.has_meters:
            raise Unfit(f"its targets are for towns, and {universe.name} is {universe.source.kind.noun}")
        return pkgutil.resolve_name(f"{__name__}.{self.function}")(pack)


BENCHMARKS = {
    "profile": Benchmark("profile:phases", "where training's time goes, with the pack's own learner", quick=True),
    "decision": Benchmark("decision:latency", "one decision, through Policy.act, onnxruntime and C", quick=True),
    "validate": Benchmark("compiler:validate", "`worldloom validate`, the whole process", quick=True),
    "compile": Benchmark("compiler:scaling", "how compile time grows with a town"),
    "simulation": Benchmark(
        "simulation:speed", "1024 worlds; the targets suit Townlet's benchmark town", quick=True, towns=True
    ),
    "ppo": Benchmark("towns:ppo_speed", "PPO's speed at its default settings", towns=True),
    "survival": Benchmark("towns:survival", "survival after a minute of training, on three seeds", towns=True),
    "teacher": Benchmark("teacher:survival", "a minute with the teacher, beside PPO with the same offsets", towns=True),
    "village": Benchmark("towns:village", "the starter after 20 s of training, on three seeds", aside=True),
    "doctor": Benchmark("doctor:examination", "the planner's survival, and how soon the doctor answers", towns=True),
    "dqn": Benchmark("towns:dqn_speed", "DQN's speed as the pack sets it, on three seeds", towns=True),
    "dqn-survival": Benchmark(
        "towns:dqn_survival", "survival after three minutes of DQN, on three seeds", long=True, towns=True
    ),
    "memory": Benchmark("towns:memory", "recurrent and feed-forward learners on signpost", aside=True),
    "cartpole": Benchmark("control:cartpole", "CartPole-v1 to 475 within 100,000 steps, beside peers", aside=True),
    "acrobot": Benchmark("control:acrobot", "Acrobot-v1 to -100 within 200,000 steps, beside a peer", aside=True),
    "pendulum": Benchmark("control:pendulum", "Pendulum-v1 to -200 within 200,000 steps, beside a peer", aside=True),
    "hopper": Benchmark("control:hopper", "Hopper-v5 to 2,000 within a million steps", long=True, aside=True),
    "ragdoll": Benchmark("ragdoll:lessons", "the ragdoll's seven stages, in 45 minutes", long=True, aside=True),
    "ragdoll-view": Benchmark("ragdoll:view", "the window while a ragdoll plays, and while it trains", aside=True),
    "search": Benchmark("search:speed", "simulations per second, beside mctx with the same network", aside=True),
    "tictactoe": Benchmark("games:tictactoe", "AlphaZero against perfect play after 2 minutes", aside=True),
    "tictactoe-models": Benchmark(
        "games:tictactoe_models", "MuZero and Gumbel MuZero against perfect play after 10", long=True, aside=True
    ),
    "connect4": Benchmark("games:connect4", "AlphaZero against rollout MCTS after 30 minutes", long=True, aside=True),
    "2048": Benchmark("games:tiles", "Stochastic MuZero after 30 minutes, beside random play", long=True, aside=True),
    "cartpole-search": Benchmark(
        "control:cartpole_by_search", "CartPole-v1 to 475 with three learned models", long=True, aside=True
    ),
    "pendulum-search": Benchmark(
        "control:pendulum_by_search", "Pendulum-v1 to -250 with Sampled EfficientZero", aside=True
    ),
    "gpu": Benchmark("gpu:speed", "worlds, PPO's speed, and survival after 5 s, on an NVIDIA GPU", towns=True),
    "gpu-village": Benchmark("gpu:village", "the time to learn the starter on a GPU, beside one core", aside=True),
    "gpu-connect4": Benchmark(
        "gpu:connect4", "AlphaZero's time to win 90% on a GPU, beside one core", long=True, aside=True
    ),
    "gpu-choice": Benchmark("gpu:devices", "each kind and learner on a GPU, beside one core", aside=True),
    "novelty": Benchmark("novelty:labyrinth", "finding the goal of a sparse maze within 400,000 steps", aside=True),
    "recording": Benchmark("recording:overhead", "how much recording slows training"),
    "window": Benchmark("window:smoothness", "the window while it trains"),
    "startup": Benchmark("startup:delays", "a warm start of the studio, and the first step of training"),
    "soak": Benchmark("window:soak", "an hour of training, under random clicks, edits and exports", long=True),
    "scaling": Benchmark("scaling:tenfold", "ten times the worlds, cells, steps and recordings", aside=True),
    "typing": Benchmark("keystrokes:verdicts", "from a key in the text to its problems on screen"),
    "scrubbing": Benchmark("scrubbing:frame_rate", "dragging the playhead in Inspect, with every panel open"),
    "export": Benchmark("export:speed", "writing 720p video and a GIF, with every overlay"),
    "steering": Benchmark("steering:delays", "how soon the window's Pause and Apply reach the trainer"),
    "plots": Benchmark("plots:million_points", "drawing and zooming a plot of a million points", aside=True),
}


def usual(*, long: bool, on_pack: bool) -> list[str]:
    """Return the names of the benchmarks that run when none is named."""
    return [name for name, each in BENCHMARKS.items() if (long or not each.long) and not (on_pack and each.aside)]
