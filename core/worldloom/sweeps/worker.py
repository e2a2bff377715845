"""A sweep's local worker process. It reads a trial from each line of its input, and writes each result on a line.

When its input ends, as it does if the sweep is stopped or killed, it saves the present run and exits.
"""

import json
import os
import queue
import signal
import threading
from dataclasses import asdict
from pathlib import Path

from worldloom.pipes import take_standard_input
from worldloom.sweeps.legs import Leg, run_leg


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Windows, Ctrl-C reaches every process of a console.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints stays out of the answers.
    lines, orders, dismissed = take_standard_input(), queue.SimpleQueue[str](), threading.Event()

    def listen() -> None:
        for line in lines:
            orders.put(line)
        dismissed.set()
        orders.put("")

    threading.Thread(target=listen, daemon=True).start()
    while order := orders.get():
        leg, folder = json.loads(order)
        outcome = run_leg(Leg.model_validate_json(leg), Path(folder), dismissed.is_set)
        if dismissed.is_set():
            return
        print(json.dumps(asdict(outcome)), file=answers, flush=True)


if __name__ == "__main__":
    main()
