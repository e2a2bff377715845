# The designer wants a healthy agent, and pays it for each visit to the doctor. See drive_as_code.yaml.
description: A reward that can be gamed - the agent learns to make itself ill.

bars:
  - {name: health, base_depletion: 0.002, color: "#f06e9c", icon: heart}
  - {name: food, base_depletion: 0.02, color: "#f28c48", icon: food-apple}

terminal_conditions:
  - {meter: health, operator: "<=", value: 0, label: fell ill}
  - {meter: food, operator: "<=", value: 0, label: starved}
