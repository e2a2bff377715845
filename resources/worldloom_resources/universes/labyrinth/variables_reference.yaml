# The agent knows its cell and nothing else. If it saw its water too, every step would look new.
exposed_observations: [grid_encoding]
