"""The entry point of `python -m worldloom_studio.cli`."""

from worldloom_studio.program import main

main()
