"""`python -m worldloom_studio.cli`"""

from worldloom_studio.cli import main

main()
