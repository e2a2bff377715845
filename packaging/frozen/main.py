"""The stand-alone application's entry point.

Worldloom starts its helpers as `python -P -m MODULE` or `python -P -c CODE`, and here this program is the only Python.
"""

import multiprocessing
import runpy
import sys

if __name__ == "__main__":
    multiprocessing.freeze_support()
    match sys.argv[1:]:
        case ["-P", "-m", module, *arguments]:
            sys.argv[1:] = arguments
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case ["-P", "-c", code]:
            exec(code)
        case _:
            from worldloom_studio.program import main

            main()
