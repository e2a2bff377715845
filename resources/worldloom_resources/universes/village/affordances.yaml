# What the villager can use, by standing on it and choosing INTERACT.
# The map in substrate.yaml says where each one stands.
affordances:
  # Free, but only at night.
  - name: Bed
    icon: bed
    operating_hours: [20, 8]
    duration_ticks: 4
    effect_pipeline:
      per_tick:
        - {meter: energy, amount: 0.12}
      on_completion:
        - {meter: energy, amount: 0.1}

  # A small meal and a seat by the fire, when the market has closed.
  - name: Tavern
    icon: glass-mug-variant
    operating_hours: [16, 24]
    costs_per_tick:
      - {meter: money, amount: 0.1}
    effect_pipeline:
      per_tick:
        - {meter: food, amount: 0.2}
        - {meter: energy, amount: 0.08}

  # More food for the money, by day.
  - name: Market
    icon: cart
    operating_hours: [7, 19]
    costs_per_tick:
      - {meter: money, amount: 0.1}
    effect_pipeline:
      per_tick:
        - {meter: food, amount: 0.4}

  # The only income, with a bonus for a whole shift.
  - name: Workshop
    icon: hammer-wrench
    operating_hours: [6, 18]
    duration_ticks: 4
    costs_per_tick:
      - {meter: energy, amount: 0.01}
    effect_pipeline:
      per_tick:
        - {meter: money, amount: 0.1}
      on_completion:
        - {meter: money, amount: 0.1}

  # A quick cure, at a price.
  - name: Clinic
    icon: hospital-box
    costs_per_tick:
      - {meter: money, amount: 0.15}
    effect_pipeline:
      per_tick:
        - {meter: health, amount: 0.4}

  # A slower cure, for nothing. The map has two.
  - name: Park
    icon: tree
    operating_hours: [6, 22]
    effect_pipeline:
      per_tick:
        - {meter: health, amount: 0.15}
