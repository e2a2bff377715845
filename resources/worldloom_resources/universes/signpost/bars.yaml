description: Memory - read the sign, walk on, and recall which well it named.

bars:
  - {name: water, base_depletion: 0.03, color: "#5cc8e8", icon: water}
  - {name: relief, initial: 0, base_depletion: 0.5, icon: emoticon-happy}
  # Which well is flowing, and whether the sign has been read.
  - {name: west, initial: 0, base_depletion: 0, icon: arrow-left-bold}
  - {name: east, initial: 0, base_depletion: 0, icon: arrow-right-bold}
  - {name: errand, initial: 0, base_depletion: 0, icon: pail}
  # What the sign said. It has faded one step later.
  - {name: glimpse, initial: 0, base_depletion: 0.5, icon: eye}

terminal_conditions:
  - {meter: water, operator: "<=", value: 0, label: thirst}
