# The agent sees two cells in each direction and does not know its position, so it steers by the walls.
description: A partial view - find the way by the look of the walls.

bars:
  - {name: water, base_depletion: 0.012, color: "#5cc8e8", icon: water}
  - {name: food, base_depletion: 0.008, color: "#f28c48", icon: food-apple}

terminal_conditions:
  - {meter: water, operator: "<=", value: 0, label: thirst}
  - {meter: food, operator: "<=", value: 0, label: starved}
