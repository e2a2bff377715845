# Four axes are hard to picture and no harder to learn: to the network they are just more numbers.
description: A 4-D grid whose edges wrap round.

bars:
  - {name: charge, base_depletion: 0.012, color: "#f2c744", icon: battery}
  - {name: coolant, base_depletion: 0.008, color: "#5cc8e8", icon: snowflake}

terminal_conditions:
  - {meter: charge, operator: "<=", value: 0, label: went flat}
  - {meter: coolant, operator: "<=", value: 0, label: overheated}
