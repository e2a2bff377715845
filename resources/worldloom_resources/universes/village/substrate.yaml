# The village. A dot is floor, a hash is wall, and each life starts at one of the @s.
type: grid
grid:
  map: |
    ..#...P.
    .B#.M...
    .@.W@...
    P.T...##
    ...C.@..
  legend: {B: Bed, T: Tavern, M: Market, W: Workshop, C: Clinic, P: Park}
