# Every copy lies somewhere new in each life.
affordances:
  - name: Clover
    icon: clover
    copies: 4
    effect_pipeline:
      on_start:
        - {meter: food, amount: 0.4}
    capabilities:
      - {type: cooldown, cooldown_ticks: 6, scope: place}  # only the patch that was grazed

  - name: Pond
    icon: waves
    copies: 2
    effect_pipeline:
      on_start:
        - {meter: water, amount: 0.5}
