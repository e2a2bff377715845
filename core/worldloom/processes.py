"""Call a function in a fresh Python: for work that holds the GIL, may crash, or must be stopped at any moment.

The parent writes each call's arguments to the child's standard input, as a line of JSON. The child answers on its
standard output with a line for each value that the function reports, and one that ends the call. Anything else that
it prints goes to a log. When its input ends, as it does however the parent ends, the child exits.
"""

import json
import math
import os
import pkgutil
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self

import psutil

from worldloom.errors import WorldloomError

_SEPARATOR = b"\x1e"
"""What each answer begins with, as in RFC 7464. It tells an answer from whatever was printed as Python started."""
_NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_NICENESS = 10
_KILLED_STATUS = -9
_LOG_TAIL_BYTES = 600

_answers: IO[bytes]
_stop_requested = threading.Event()


class ProcessDied(WorldloomError):
    """A child process ended in the middle of a call. `log` is the end of what it printed."""

    def __init__(self, status: int, log: str) -> None:
        last_line = log.splitlines()[-1:] if status != _KILLED_STATUS else []
        super().__init__(": ".join([f"its process ended with status {status}", *last_line]))
        self.log = log


class ProcessTimedOut(WorldloomError):
    """A call took longer than it was allowed, and its process was killed."""


class ChildProcess:
    """A fresh Python that runs one function, as often as it is called. Closing it ends it and its descendants."""

    def __init__(
        self,
        function: str,
        *,
        environment: Mapping[str, str] | None = None,
        low_priority: bool = False,
        grace_seconds: float = 0,
    ) -> None:
        """Start the process.

        `function` is written as `module:name`, and `environment` is added to this process's. A function that watches
        `is_stop_requested` has `grace_seconds` to return, once the process is closed or its parent has died.
        """
        self._grace_seconds = grace_seconds
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            # -P keeps a file in the working folder, say numba.py, from being imported.
            [sys.executable, "-P", "-m", __name__, function, str(grace_seconds)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, **(environment or {})},
            process_group=0,  # Ctrl-C is for the parent, which then closes this.
            creationflags=_NO_CONSOLE,
        )
        assert self._process.stdin
        self._requests, self.pid = self._process.stdin, self._process.pid
        self._answers = queue.SimpleQueue[dict[str, Any] | None]()
        threading.Thread(target=self._read_answers, daemon=True).start()
        if low_priority:
            lower_priority(self.pid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, *arguments: Any, timeout: float = math.inf, poll_seconds: float = math.inf) -> Iterator[Any]:
        """Call the function with arguments that JSON can hold, and yield each value that it passes to `report`.

        After `poll_seconds` without a value this yields None, so that a job can be cancelled while it waits. Read one
        call to its end before making another. Raises the function's WorldloomError, ProcessDied or ProcessTimedOut.
        """
        request, deadline = json.dumps(arguments).encode() + b"\n", time.monotonic() + timeout
        with suppress(OSError, ValueError):  # It has died or been closed, which the end of its answers will show.
            self._requests.write(request)
            self._requests.flush()
        while (seconds_left := deadline - time.monotonic()) > 0:
            try:
                # On Windows, Ctrl-C does not interrupt a wait, so none is long.
                answer = self._answers.get(timeout=min(seconds_left, poll_seconds, 1))
            except queue.Empty:
                if poll_seconds < math.inf:
                    yield None
                continue
            match answer:
                case {"value": value}:
                    yield value
                case {"error": message}:
                    raise WorldloomError(message)
                case None:
                    self._answers.put(None)
                    raise ProcessDied(self._process.wait(), self._log_tail())
                case _:
                    return
        self._kill()
        raise ProcessTimedOut(f"it was stopped after {timeout:.0f} s")

    def request_stop(self) -> None:
        """Ask the process to end, without waiting for it."""
        with suppress(OSError):
            self._requests.close()

    def close(self) -> None:
        """End the process, by force once its grace is over."""
        try:
            if self._grace_seconds:
                self.request_stop()
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(self._grace_seconds)
        finally:
            self._kill()
            self.request_stop()
            self._log.close()

    def _kill(self) -> None:
        if self.is_alive:
            _kill_tree(self.pid)
        self._process.wait()

    def _read_answers(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                with suppress(ValueError):  # It is no answer, or the process died while writing it.
                    self._answers.put(json.loads(line.partition(_SEPARATOR)[2]))
        self._answers.put(None)

    def _log_tail(self) -> str:
        with suppress(ValueError):  # Another thread has closed the process.
            self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
            return self._log.read().decode(errors="replace").strip()
        return ""


def report(value: Any) -> None:
    """In a child process, send the caller a value that JSON can hold, other than None."""
    _answer({"value": value})


def is_stop_requested() -> bool:
    """In a child process, whether the parent has closed it, or has died."""
    return _stop_requested.is_set()


def lower_priority(pid: int) -> None:
    """Let a process have the processor only when the window does not want it."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, pid, _NICENESS)


def _kill_tree(pid: int) -> None:
    """Kill a process and its descendants, suspending each first so that it cannot start another meanwhile."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        if pid != os.getpid():
            process.suspend()
        for child in process.children():
            _kill_tree(child.pid)
        process.kill()


def _answer(message: dict[str, Any]) -> None:
    with suppress(OSError):  # The parent has died, and the function may still have work to save.
        _answers.write(_SEPARATOR + json.dumps(message, default=float).encode() + b"\n")
        _answers.flush()


def _take_over_standard_streams() -> IO[bytes]:
    """Keep standard input and output for the parent's messages, and return the first.

    The null device takes the input's place, since on Windows a library looks at standard input as it loads, and would
    wait for any thread that is reading it.
    """
    global _answers
    requests, _answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with Path(os.devnull).open("rb") as null:
        os.dup2(null.fileno(), 0)
    os.dup2(2, 1)
    return requests


def _serve(function: str, grace_seconds: float) -> None:
    """Answer the parent's calls until it closes this process."""
    signal.signal(signal.SIGINT, lambda *_: None)  # Unlike SIG_IGN, a handler is not passed on to other programs.
    lines, requests = _take_over_standard_streams(), queue.SimpleQueue[bytes]()

    def listen() -> None:
        for line in lines:
            requests.put(line)
        _stop_requested.set()
        requests.put(b"")
        time.sleep(grace_seconds)
        _kill_tree(os.getpid())

    threading.Thread(target=listen, daemon=True).start()
    while (request := requests.get()) and not is_stop_requested():
        try:
            pkgutil.resolve_name(function)(*json.loads(request))
        except WorldloomError as error:
            _answer({"error": str(error)})
        except Exception as error:  # The process may be in any state, so it ends, with the cause on its last line.
            sys.stdout.flush()
            traceback.print_exc()
            sys.exit(traceback.format_exception_only(error)[0].strip().partition("\n")[0])
        else:
            _answer({})


if __name__ == "__main__":
    from worldloom import processes  # The function will import this module by its name, and must share its state.

    processes._serve(sys.argv[1], float(sys.argv[2]))
