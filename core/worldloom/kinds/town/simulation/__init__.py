"""The town's simulation. `step.py` lists the phases of a step, and `world.py` puts them behind the World protocol."""
