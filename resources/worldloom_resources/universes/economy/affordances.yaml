affordances:
  - name: Work
    icon: briefcase
    costs:
      - {meter: energy, amount: 0.08}
    effect_pipeline:
      on_start:
        - {meter: money, amount: 0.06}
    capabilities:
      - {type: skill_scaling, skill: skill, base_multiplier: 1, max_multiplier: 4}

  - name: Study
    icon: book-open-variant
    costs:
      - {meter: energy, amount: 0.08}
    effect_pipeline:
      on_start:
        - {meter: skill, amount: 0.1}

  - name: Eat
    icon: silverware-fork-knife
    costs:
      - {meter: money, amount: 0.08}
    effect_pipeline:
      on_start:
        - {meter: food, amount: 0.3}

  - name: Sleep
    icon: bed
    effect_pipeline:
      on_start:
        - {meter: energy, amount: 0.25}

  - name: Shop
    icon: shopping
    costs:
      - {meter: money, amount: 0.15}
    effect_pipeline:
      on_start:
        - {meter: comfort, amount: 0.15}
