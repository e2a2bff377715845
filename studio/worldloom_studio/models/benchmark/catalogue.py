"""The list of benchmarks. Their code is in `bench/`, which only their own process imports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Benchmark:
    function: str
    """The function as `module:name` within `worldloom_studio.bench`. It takes a pack and yields measurements."""
    summary: str
    long: bool = False
    """Whether it takes ten minutes or more."""
    ignores_pack: bool = False
    """Whether it is left out when a pack is named, as it tests learners or plots on a task of its own."""
    quick: bool = False
    """Whether it takes only seconds, so that the window runs it by default."""
    towns_only: bool = False
    """Whether it measures only towns."""


BENCHMARKS = {
    "profile": Benchmark("speed.profile:phases", "where training's time goes, with the pack's own learner", quick=True),
    "decision": Benchmark("speed.inference:latency", "one decision, through Policy.act, onnxruntime and C", quick=True),
    "validate": Benchmark("speed.compiler:validate", "`worldloom validate`, the whole process", quick=True),
    "compile": Benchmark("speed.compiler:scaling", "how compile time grows with a town"),
    "simulation": Benchmark(
        "speed.simulation:speed", "1024 worlds; the targets suit Townlet's benchmark town", quick=True, towns_only=True
    ),
    "ppo": Benchmark("learning.towns:ppo_speed", "PPO's speed at its default settings", towns_only=True),
    "survival": Benchmark(
        "learning.towns:survival", "survival after a minute of training, on three seeds", towns_only=True
    ),
    "teacher": Benchmark(
        "learning.teacher:survival", "a minute with the teacher, beside PPO with the same offsets", towns_only=True
    ),
    "village": Benchmark(
        "learning.towns:village", "the starter after 20 s of training, on three seeds", ignores_pack=True
    ),
    "doctor": Benchmark(
        "speed.doctor:examination", "the planner's survival, and how soon the doctor answers", towns_only=True
    ),
    "dqn": Benchmark("learning.towns:dqn_speed", "DQN's speed as the pack sets it, on three seeds", towns_only=True),
    "dqn-survival": Benchmark(
        "learning.towns:dqn_survival", "survival after three minutes of DQN, on three seeds", long=True, towns_only=True
    ),
    "memory": Benchmark("learning.towns:memory", "recurrent and feed-forward learners on signpost", ignores_pack=True),
    "cartpole": Benchmark(
        "learning.control:cartpole", "CartPole-v1 to 475 within 100,000 steps, beside peers", ignores_pack=True
    ),
    "acrobot": Benchmark(
        "learning.control:acrobot", "Acrobot-v1 to -100 within 200,000 steps, beside a peer", ignores_pack=True
    ),
    "pendulum": Benchmark(
        "learning.control:pendulum", "Pendulum-v1 to -200 within 200,000 steps, beside a peer", ignores_pack=True
    ),
    "hopper": Benchmark(
        "learning.control:hopper", "Hopper-v5 to 2,000 within a million steps", long=True, ignores_pack=True
    ),
    "ragdoll": Benchmark(
        "learning.ragdoll:stages", "the ragdoll's seven stages, in 45 minutes", long=True, ignores_pack=True
    ),
    "ragdoll-view": Benchmark(
        "learning.ragdoll:view", "the window while a ragdoll plays, and while it trains", ignores_pack=True
    ),
    "search": Benchmark(
        "speed.search:speed", "simulations per second, beside mctx with the same network", ignores_pack=True
    ),
    "tictactoe": Benchmark(
        "learning.games:tictactoe", "AlphaZero against perfect play after 2 minutes", ignores_pack=True
    ),
    "tictactoe-models": Benchmark(
        "learning.games:tictactoe_models",
        "MuZero and Gumbel MuZero against perfect play after 10",
        long=True,
        ignores_pack=True,
    ),
    "connect4": Benchmark(
        "learning.games:connect4", "AlphaZero against rollout MCTS after 30 minutes", long=True, ignores_pack=True
    ),
    "2048": Benchmark(
        "learning.games:tiles", "Stochastic MuZero after 30 minutes, beside random play", long=True, ignores_pack=True
    ),
    "cartpole-search": Benchmark(
        "learning.control:cartpole_by_search",
        "CartPole-v1 to 475 with three learned models",
        long=True,
        ignores_pack=True,
    ),
    "pendulum-search": Benchmark(
        "learning.control:pendulum_by_search", "Pendulum-v1 to -250 with Sampled EfficientZero", ignores_pack=True
    ),
    "gpu": Benchmark(
        "learning.gpu:speed", "worlds, PPO's speed, and survival after 5 s, on an NVIDIA GPU", towns_only=True
    ),
    "gpu-village": Benchmark(
        "learning.gpu:village", "the time to learn the starter on a GPU, beside one core", ignores_pack=True
    ),
    "gpu-connect4": Benchmark(
        "learning.gpu:connect4", "AlphaZero's time to win 90% on a GPU, beside one core", long=True, ignores_pack=True
    ),
    "gpu-choice": Benchmark(
        "learning.gpu:devices", "each kind and learner on a GPU, beside one core", ignores_pack=True
    ),
    "novelty": Benchmark(
        "learning.intrinsic:labyrinth", "finding the goal of a sparse maze within 400,000 steps", ignores_pack=True
    ),
    "recording": Benchmark("speed.recording:overhead", "how much recording slows training"),
    "window": Benchmark("window.smoothness:smoothness", "the window while it trains"),
    "startup": Benchmark("window.startup:delays", "a warm start of the studio, and the first step of training"),
    "soak": Benchmark(
        "window.smoothness:soak", "an hour of training, under random clicks, edits and exports", long=True
    ),
    "scaling": Benchmark(
        "speed.scaling:tenfold", "ten times the worlds, cells, steps and recordings", ignores_pack=True
    ),
    "typing": Benchmark("window.keystrokes:diagnostics_latency", "from a key in the text to its problems on screen"),
    "scrubbing": Benchmark("window.scrubbing:frame_rate", "dragging the playhead in Inspect, with every panel open"),
    "export": Benchmark("speed.video_export:speed", "writing 720p video and a GIF, with every overlay"),
    "steering": Benchmark("window.pause_and_apply:delays", "how soon the window's Pause and Apply reach the trainer"),
    "plots": Benchmark(
        "window.plots:million_points", "drawing and zooming a plot of a million points", ignores_pack=True
    ),
}


def default_benchmarks(*, long: bool, on_pack: bool) -> list[str]:
    """Return the names of the benchmarks that run when none is named."""
    return [
        name
        for name, benchmark in BENCHMARKS.items()
        if (long or not benchmark.long) and not (on_pack and benchmark.ignores_pack)
    ]
