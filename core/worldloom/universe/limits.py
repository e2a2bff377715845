"""Size limits past which a pack is refused. Each is far above real use, and is checked before the work it guards."""

FILE_BYTES = 2_000_000
ARCHIVE_BYTES = 50_000_000
"""The size of a zipped pack, both packed and unpacked."""
ARCHIVE_ENTRIES = 1_000
NESTING = 40
NODES = 100_000
"""Keys and values in all of a pack's files, counting each alias as the whole of what it repeats."""

METERS = 256
AFFORDANCES = 1_000
PLACES = 4_000
"""Copies of affordances placed in a town."""
CASCADES = 5_000
ACTIONS = 4_000
VARIABLE_SLOTS = 10_000
AXES = 100
CELLS = 1_000_000
COORDINATE = 1_000_000
OBSERVATION = 1_100_000
EXPRESSION_CHARACTERS = 2_000
MAGNITUDE = 1e9
"""The absolute value of any number, so that 32-bit arithmetic on a few of them stays finite."""

BATCH_BYTES = 4 * 2**30
"""The memory of one batch of worlds."""
DIAGNOSTICS = 200
"""Diagnostics of each severity that one compilation reports."""
