# One picture per floor, from z = 0. A move between floors needs an open cell on the other one,
# so the walls leave only the middle column as stairs.
type: grid
grid:
  map:
    - |
      ..###
      C..##
      ..###
    - |
      ##...
      ##.#B
      ##...
    - |
      .G###
      ...##
      ..###
  legend: {C: Canteen, B: Bed, G: Garden}
