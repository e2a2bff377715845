# Both stand somewhere new in each life.
affordances:
  - name: Socket
    icon: power-plug
    effect_pipeline:
      on_start:
        - {meter: charge, amount: 0.5}

  - name: Tank
    icon: barrel
    effect_pipeline:
      on_start:
        - {meter: coolant, amount: 0.5}
