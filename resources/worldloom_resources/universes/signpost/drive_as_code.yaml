drive_as_code:
  extrinsic: {type: multiplicative, bars: [relief]}
