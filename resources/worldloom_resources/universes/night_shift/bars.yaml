# Day wages do not cover the rent and the meals. The agent must learn to work nights and sleep by day.
description: Opening hours and shift work - the night pays better.

bars:
  - {name: energy, initial: 0.7, base_depletion: 0.016, color: "#f2c744", icon: lightning-bolt}
  - {name: food, initial: 0.7, base_depletion: 0.012, color: "#f28c48", icon: food-apple}
  - {name: money, initial: 0.5, base_depletion: 0.012, color: "#3ecf9a", icon: cash}  # the rent

terminal_conditions:
  - {meter: energy, operator: "<=", value: 0, label: exhausted}
  - {meter: food, operator: "<=", value: 0, label: starved}
  - {meter: money, operator: "<=", value: 0, label: evicted}
