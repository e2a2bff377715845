import subprocess
import sys

CHILD = """
import os
from worldloom.pipes import detach_stdin
orders = detach_stdin()
print(os.read(0, 9), orders.readline().strip())
"""


def test_a_listening_child_leaves_nothing_to_wait_for_on_standard_input():
    child = subprocess.run([sys.executable, "-c", CHILD], input="go\n", capture_output=True, text=True, check=True)
    assert child.stdout.strip() == "b'' go"
