# Each hour pays the villager's lowest need, so it does best to neglect none.
drive_as_code:
  extrinsic:
    type: aggregation
    operation: min
    bars: [energy, food, health]
