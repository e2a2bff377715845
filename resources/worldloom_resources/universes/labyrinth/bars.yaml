# Nothing pays until the far end, which random steps do not reach in time. Novelty leads the agent there:
# set the strategy in drive_as_code.yaml to none, and it never learns.
description: A sparse reward - only curiosity finds the way.

bars:
  - {name: water, base_depletion: 0.0125, color: "#5cc8e8", icon: water}

terminal_conditions:
  - {meter: water, operator: "<=", value: 0, label: lost}
