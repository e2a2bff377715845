format: 1
bars: [{name: energy, base_depletion: 0.1}]
terminal_conditions: [{meter: energy, operator: "<=", value: 0}]
