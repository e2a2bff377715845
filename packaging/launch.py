"""Install Worldloom beside its source and start it: python3 packaging/launch.py [test | ARGUMENTS].

Every Python can parse this file, so that an old one gets an explanation and not a syntax error.
"""

import platform
import sys

OLDEST_PYTHON = (3, 11)

if __name__ == "__main__":
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            "Worldloom needs Python 3.11 or later, and this is Python " + platform.python_version() + ".\n"
            "Install a newer one (https://www.python.org/downloads/) and run this command with it."
        )

    from worldloom_launcher.commands import main

    sys.exit(main(sys.argv[1:]))
