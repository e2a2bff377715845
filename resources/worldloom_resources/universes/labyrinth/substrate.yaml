type: grid
grid:
  map: |
    @...#.....
    ###.#.###.
    ....#.#O#.
    .####.#.#.
    ......#...
  legend: {O: Oasis}
