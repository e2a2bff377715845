"""The kinds of world that come with Worldloom. Each has its own schema, compiler, simulation and analysis."""

import worldloom.universe  # noqa: F401  It imports the schemas of the kinds, which import it.
