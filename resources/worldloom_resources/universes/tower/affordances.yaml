affordances:
  - name: Canteen
    icon: silverware-fork-knife
    effect_pipeline:
      on_start:
        - {meter: food, amount: 0.4}

  - name: Bed
    icon: bed
    effect_pipeline:
      on_start:
        - {meter: energy, amount: 0.4}

  - name: Garden
    icon: flower
    effect_pipeline:
      on_start:
        - {meter: mood, amount: 0.4}
