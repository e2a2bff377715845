affordances:
  - name: Spring
    icon: fountain
    effect_pipeline:
      on_start:
        - {meter: water, amount: 0.6}

  - name: Berries
    icon: fruit-cherries
    effect_pipeline:
      on_start:
        - {meter: food, amount: 0.6}
