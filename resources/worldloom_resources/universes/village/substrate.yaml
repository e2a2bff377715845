# The village. A dot is floor, a hash is wall, and the villager starts at the @.
type: grid
grid:
  map: |
    ....#....
    .B.K#..M.
    ..@......
    ##....W..
    ....P....
    .C....#..
    ......#..
  legend: {B: Bed, K: Kitchen, M: Market, W: Workshop, C: Clinic, P: Park}
