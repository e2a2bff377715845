affordances:
  - name: Orchard
    icon: fruit-pear
    effect_pipeline:
      on_start:
        - {meter: food, amount: 0.4}

  # No sensible agent would touch these.
  - name: Toadstools
    icon: mushroom
    effect_pipeline:
      on_start:
        - {meter: health, amount: -0.3}

  # Sees only the sick.
  - name: Doctor
    icon: doctor
    availability:
      - {meter: health, max: 0.6}
    effect_pipeline:
      on_start:
        - {meter: health, amount: 0.3}
