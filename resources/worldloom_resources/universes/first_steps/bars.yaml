# The smallest useful universe. Change a number, press Train, and see what follows.
description: One need and one well - the place to start.

bars:
  - name: water  # a meter runs from 0 to 1, and starts full
    base_depletion: 0.1  # lost on every step, so an idle agent lasts ten
    color: "#5cc8e8"
    icon: water

terminal_conditions:
  - {meter: water, operator: "<=", value: 0, label: thirst}
