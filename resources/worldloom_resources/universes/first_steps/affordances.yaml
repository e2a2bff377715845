# With no position given, the well stands somewhere new in each life.
affordances:
  - name: Well
    icon: water-well
    effect_pipeline:
      on_start:
        - {meter: water, amount: 0.5}
