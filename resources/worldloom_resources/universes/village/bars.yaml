# The villager's needs. Each runs from 0 to 1, and one step is one hour.
description: A working day - earn at the workshop, eat, and sleep at night.

bars:
  - name: energy
    base_depletion: 0.016
    base_move_depletion: 0.004
    color: "#f2c744"
    icon: lightning-bolt
  - name: food
    initial: 0.8
    base_depletion: 0.02
    color: "#f28c48"
    icon: food-apple
  - name: health
    base_depletion: 0.004
    color: "#f06e9c"
    icon: heart
  - name: money
    initial: 0.3
    color: "#3ecf9a"
    icon: cash

terminal_conditions:
  - {meter: energy, operator: "<=", value: 0, label: exhausted}
  - {meter: food, operator: "<=", value: 0, label: starved}
  - {meter: health, operator: "<=", value: 0, label: fell ill}
