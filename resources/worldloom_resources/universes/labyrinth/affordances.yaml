affordances:
  - name: Oasis
    icon: palm-tree
    effect_pipeline:
      on_start:
        - {meter: water, amount: 1}
