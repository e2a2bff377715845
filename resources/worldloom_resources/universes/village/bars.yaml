# The villager's needs. Each runs from 0 to 1, and one step is one hour.
description: A working day - earn at the workshop, eat, and sleep at night.

bars:
  - name: energy
    initial: 0.7
    base_depletion: 0.016
    color: "#f2c744"
    icon: lightning-bolt
  - name: food
    initial: 0.7
    base_depletion: 0.012
    color: "#f28c48"
    icon: food-apple
  - name: health
    initial: 0.7
    base_depletion: 0.008
    color: "#f06e9c"
    icon: heart
  - name: money
    initial: 0.1
    color: "#3ecf9a"
    icon: cash

terminal_conditions:
  - {meter: energy, operator: "<=", value: 0, label: exhausted}
  - {meter: food, operator: "<=", value: 0, label: starved}
  - {meter: health, operator: "<=", value: 0, label: fell ill}
