"""The constants that the compiler and the kernel of 2048 share.

It imports neither, so that an edit to a schema or to the compiler recompiles no kernel.
"""

POWER_COUNT = 16
"""The number of values of a cell, which holds an exponent of two, or 0 if empty. The highest tiles do not merge."""
OUT_OF_TIME, SUCCEEDED, STUCK = range(3)
