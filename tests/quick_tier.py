"""Choose the tests that `--quick` runs, from the times that `--record-durations` keeps in durations.json.

Each test function has a small allowance of time, and runs as many of its cases as fit. A file that is left with
nothing runs its cheapest test. A test that has no record, such as a new one, always runs.
"""

import json
import re
from collections import Counter, defaultdict

ALLOWANCE = 0.2
"""Seconds for the cases of one function."""
MOST_FOR_A_FILE = 1.5
"""Seconds for the one test that stands for a file of slow tests."""


def read_durations(file):
    """The seconds that one case takes, by the name of its function, which outlasts moving it."""
    return json.loads(file.read_text()) if file.exists() else {}


class QuickTier:
    """A plug-in for pytest that deselects whatever is not in the quick tier."""

    def __init__(self, file):
        self.durations = read_durations(file)

    def pytest_collection_modifyitems(self, config, items):
        spent, files = Counter(), defaultdict(list)
        for item in items:
            if not item.get_closest_marker("gpu"):
                files[item.path].append(item)
        chosen = set()
        for path, candidates in files.items():
            for item in candidates:
                spent[path, item.originalname] += self.seconds(item)
                if spent[path, item.originalname] <= ALLOWANCE:
                    chosen.add(item)
            if self.seconds(cheapest := min(candidates, key=self.seconds)) <= MOST_FOR_A_FILE:
                chosen.add(cheapest)
        config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
        items[:] = [item for item in items if item in chosen]

    def seconds(self, item):
        return self.durations.get(item.originalname, 0)


class DurationRecorder:
    """A plug-in for pytest that updates the times of the tests that passed, and forgets tests that are gone."""

    def __init__(self, file):
        self.file, self.seconds, self.passed = file, Counter(), []

    def pytest_runtest_logreport(self, report):
        self.seconds[report.nodeid] += report.duration
        if report.when == "call" and report.passed:
            self.passed.append(report.nodeid)

    def pytest_sessionfinish(self):
        cases = defaultdict(list)
        for case in self.passed:
            cases[case.partition("[")[0].rpartition("::")[2]].append(self.seconds[case])
        durations = {name: seconds for name, seconds in read_durations(self.file).items() if name not in cases}
        durations |= {name: round(sum(each) / len(each), 3) for name, each in cases.items() if sum(each) > ALLOWANCE}
        sources = "".join(path.read_text(encoding="utf-8") for path in self.file.parent.rglob("test_*.py"))
        names = sorted(durations.keys() & re.findall(r"def (test\w+)", sources))
        self.file.write_text(json.dumps({name: durations[name] for name in names}, indent=0) + "\n")
