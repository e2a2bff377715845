type: gridnd
gridnd:
  dimension_sizes: [3, 3, 3, 3]
  boundary: wrap
