description: Continuous space - graze patches that need time to regrow.

bars:
  - {name: food, initial: 0.8, base_depletion: 0.015, color: "#a8d45c", icon: leaf}
  - {name: water, initial: 0.8, base_depletion: 0.01, color: "#5cc8e8", icon: water}

terminal_conditions:
  - {meter: food, operator: "<=", value: 0, label: starved}
  - {meter: water, operator: "<=", value: 0, label: thirst}
