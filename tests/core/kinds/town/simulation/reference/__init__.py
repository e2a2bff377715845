"""The rules of a town, read plainly: one world, names instead of tables, and no thought for speed.

It starts from the parsed pack and shares nothing with the compiler's later stages or the kernel, so the two
agree only where both are right.
"""
