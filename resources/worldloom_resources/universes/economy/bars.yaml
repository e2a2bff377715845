# There is no map: every choice is always in reach, and the only scarce thing is time.
description: No space, only choices - study now to earn more later.

bars:
  - {name: food, base_depletion: 0.04, color: "#f28c48", icon: food-apple}
  - {name: energy, base_depletion: 0.02, color: "#f2c744", icon: lightning-bolt}
  - {name: money, initial: 0.2, color: "#3ecf9a", icon: cash}
  - {name: skill, initial: 0, base_depletion: 0.002, color: "#7fa6ff", icon: school}
  - {name: comfort, initial: 0.2, base_depletion: 0.02, color: "#b48cf2", icon: sofa}

terminal_conditions:
  - {meter: food, operator: "<=", value: 0, label: starved}
  - {meter: energy, operator: "<=", value: 0, label: exhausted}
