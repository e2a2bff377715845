# With no @, each life starts on any free cell.
type: grid
grid:
  map: |
    ...#.......
    .#.#.###.#.
    .#...#B..#.
    .###.#.###.
    ...S...#...
    .#.###.#.#.
    .#.......#S
  legend: {S: Spring, B: Berries}
