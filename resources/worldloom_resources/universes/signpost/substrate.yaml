# The lane is one cell wide, so where the agent stands cannot remind it of what it read.
type: grid
grid:
  map: |
    W.E
    #.#
    #.#
    #S#
  legend: {S: Sign, W: West well, E: East well}
