affordances:
  - name: Factory
    icon: factory
    duration_ticks: 2
    effect_pipeline:
      per_tick:
        - {meter: money, amount: 0.02}
    modes:  # paid on top, for a shift that ends in these hours
      night_rate: {hours: [22, 6], effects: {money: 0.2}}

  - name: Bed
    icon: bed
    effect_pipeline:
      per_tick:
        - {meter: energy, amount: 0.12}

  - name: Diner
    icon: silverware-fork-knife
    operating_hours: [6, 22]
    costs_per_tick:
      - {meter: money, amount: 0.06}
    effect_pipeline:
      per_tick:
        - {meter: food, amount: 0.25}
