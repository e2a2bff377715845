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

from worldloom.pipes import detach_stdin
from worldloom.sweeps.trials import Trial, run_trial


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Windows, Ctrl-C reaches every process of a console.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints stays out of the answers.
    lines, requests, stopping = detach_stdin(), queue.SimpleQueue[str](), threading.Event()

    def listen() -> None:
        for line in lines:
            requests.put(line)
        stopping.set()
        requests.put("")

    threading.Thread(target=listen, daemon=True).start()
    while request := requests.get():
        trial, folder = json.loads(request)
        result = run_trial(Trial.model_validate_json(trial), Path(folder), stopping.is_set)
        if stopping.is_set():
            return
        print(json.dumps(asdict(result)), file=replies, flush=True)


if __name__ == "__main__":
    main()
