drive_as_code:
  extrinsic: {type: aggregation, operation: min, bars: [water, food]}
