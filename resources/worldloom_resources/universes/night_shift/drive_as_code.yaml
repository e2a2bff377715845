drive_as_code:
  extrinsic: {type: aggregation, operation: min, bars: [energy, food, money]}
