description: Three floors and one stairwell - each need is met on another.

bars:
  - {name: energy, initial: 0.8, base_depletion: 0.008, color: "#f2c744", icon: lightning-bolt}
  - {name: food, initial: 0.8, base_depletion: 0.012, color: "#f28c48", icon: food-apple}
  - {name: mood, initial: 0.8, base_depletion: 0.005, color: "#b48cf2", icon: emoticon-happy}

terminal_conditions:
  - {meter: energy, operator: "<=", value: 0, label: exhausted}
  - {meter: food, operator: "<=", value: 0, label: starved}
  - {meter: mood, operator: "<=", value: 0, label: gave up}
