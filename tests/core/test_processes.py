import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from worldloom import WorldloomError
from worldloom.processes import ChildProcess, ProcessDied, ProcessTimedOut

WORK = """
import os, pathlib, subprocess, sys, time
from worldloom import WorldloomError
from worldloom.processes import is_stop_requested, report

def work(task, *values):
    print('{"value": "noise"}', flush=True)
    os.write(1, b"half a line")
    if task == "echo":
        for value in (*values, os.read(0, 9).decode(), os.environ["GREETING"]):
            report(value)
    elif task == "refuse":
        raise WorldloomError("no\\nhint: yes")
    elif task == "crash":
        raise RuntimeError("it broke\\nat some length")
    elif task == "hang":
        report([os.getpid(), subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]).pid])
        time.sleep(60)
    elif task == "save":
        report("working")
        while not is_stop_requested():
            time.sleep(0.01)
        pathlib.Path(*values).write_text("saved")
"""
PARENT = """
import time
from worldloom.processes import ChildProcess
child = ChildProcess("child_work:work")
try:
    print(*next(child.call("hang")), flush=True)
    time.sleep(60)
except KeyboardInterrupt:
    time.sleep(0.1)
    print(child.is_alive, flush=True)
    time.sleep(60)
"""


@pytest.fixture(autouse=True)
def importable_work(tmp_path, monkeypatch):
    (tmp_path / "child_work.py").write_text(WORK)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def assert_ended(pids):
    deadline = time.monotonic() + 10
    while not all(has_ended(int(pid)) for pid in pids):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_one_process_answers_call_after_call_until_it_crashes():
    with ChildProcess("child_work:work", environment={"GREETING": "héllo"}) as child:
        assert list(child.call("echo", {"a": [1.5, None]}, "two\nlines")) == [
            {"a": [1.5, None]},
            "two\nlines",
            "",
            "héllo",
        ]
        with pytest.raises(WorldloomError, match=r"^no\nhint: yes$"):
            list(child.call("refuse"))
        assert list(child.call("nothing")) == []
        for task in ("crash", "echo"):
            with pytest.raises(ProcessDied, match=r"status 1: RuntimeError: it broke$") as death:
                list(child.call(task))
        assert "child_work.py" in death.value.log


def test_a_call_yields_while_it_waits_and_is_killed_with_its_descendants_at_its_deadline():
    with ChildProcess("child_work:work") as child:
        list(child.call("nothing"))
        values = []
        with pytest.raises(ProcessTimedOut):
            values.extend(child.call("hang", timeout=0.5, poll_seconds=0.05))

        (pids,) = filter(None, values)
        assert None in values
        assert_ended(pids)


def test_a_function_may_use_its_grace_to_save(tmp_path):
    with ChildProcess("child_work:work", grace_seconds=30) as child:
        assert next(child.call("save", str(tmp_path / "state"))) == "working"

    assert ((tmp_path / "state").read_text(), child.is_alive) == ("saved", False)


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl-C to a process group")
def test_ctrl_c_reaches_only_the_parent_and_nothing_outlives_a_killed_parent():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE, text=True, process_group=0) as parent:
        try:
            pids = parent.stdout.readline().split()
            os.killpg(parent.pid, signal.SIGINT)
            assert parent.stdout.readline() == "True\n"
            assert [has_ended(int(pid)) for pid in pids] == [False, False]
        finally:
            parent.kill()

    assert_ended(pids)
