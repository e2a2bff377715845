type: grid
grid:
  map: |
    .B.#..
    ..@.F.
    #.D...
  legend: {B: Bed, D: Diner, F: Factory}
