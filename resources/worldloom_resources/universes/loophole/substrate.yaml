type: grid
grid:
  map: |
    .....
    .O@D.
    ...T.
  legend: {O: Orchard, D: Doctor, T: Toadstools}
