"""The benchmarks behind `worldloom bench`. Each runs in a process of its own, so none inherits another's memory."""

import multiprocessing
import pkgutil
import signal
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass

from worldloom import WorldloomError
from worldloom_studio.bench.figures import Figure


@dataclass(frozen=True)
class Benchmark:
    function: str
    """`module:name` within this package, imported only where it runs. It takes a pack and yields figures."""
    summary: str
    long: bool = False
    """Whether it takes ten minutes or more."""
    aside: bool = False
    """Whether it is left out when a pack is named, as it tests learners or plots on a task of its own."""

    def run(self, pack: str) -> list[Figure]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _die_on_ctrl_c) as process:
            try:
                return process.submit(_measure, self.function, pack).result()
            except BrokenProcessPool:
                raise WorldloomError("the benchmark's process died") from None


BENCHMARKS = {
    "validate": Benchmark("compiler:validate", "`worldloom validate`, the whole process"),
    "compile": Benchmark("compiler:scaling", "how compile time grows with a town"),
    "simulation": Benchmark("simulation:speed", "1024 worlds through make_vec"),
    "ppo": Benchmark("towns:ppo_speed", "PPO's speed at its default settings"),
    "survival": Benchmark("towns:survival", "survival after a minute of training, on three seeds"),
    "village": Benchmark("towns:village", "the starter after 20 s of training, on three seeds"),
    "dqn": Benchmark("towns:dqn_speed", "DQN's speed as the pack sets it, on three seeds"),
    "dqn-survival": Benchmark("towns:dqn_survival", "survival after three minutes of DQN, on three seeds", long=True),
    "memory": Benchmark("towns:memory", "recurrent and feed-forward learners on signpost", aside=True),
    "cartpole": Benchmark("control:cartpole", "CartPole-v1 to 475 within 100,000 steps, beside peers", aside=True),
    "acrobot": Benchmark("control:acrobot", "Acrobot-v1 to -100 within 200,000 steps, beside a peer", aside=True),
    "pendulum": Benchmark("control:pendulum", "Pendulum-v1 to -200 within 200,000 steps, beside a peer", aside=True),
    "gpu": Benchmark("gpu:speed", "worlds and PPO on an NVIDIA GPU"),
    "novelty": Benchmark("novelty:labyrinth", "finding the goal of a sparse maze within 400,000 steps", aside=True),
    "window": Benchmark("window:smoothness", "the window while it trains"),
    "typing": Benchmark("keystrokes:verdicts", "from a key in the text to its problems on screen"),
    "scrubbing": Benchmark("scrubbing:frame_rate", "dragging the playhead in Inspect, with every panel open"),
    "steering": Benchmark("steering:delays", "how soon the window's Pause and Apply reach the trainer"),
    "plots": Benchmark("plots:million_points", "drawing and zooming a plot of a million points", aside=True),
}


def usual(*, long: bool, on_pack: bool) -> list[str]:
    """The benchmarks that run when none is named."""
    return [name for name, each in BENCHMARKS.items() if (long or not each.long) and not (on_pack and each.aside)]


def _die_on_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _measure(function: str, pack: str) -> list[Figure]:
    return list(pkgutil.resolve_name(f"{__name__}.{function}")(pack))
