# The bonus pays for being cured, not for being well, so poisoning oneself is the best job in town.
# Set its weight to 0 and train again to get the agent that was meant.
drive_as_code:
  extrinsic: {type: aggregation, operation: min, bars: [health, food]}
  shaping:
    - {type: completion_bonus, name: cured, affordance: Doctor, weight: 6}
