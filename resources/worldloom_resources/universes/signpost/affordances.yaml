# Reading the sign makes one of the wells flow, at random. Drawing from either ends the errand.
# A round trip costs 0.3 of water, so an agent that is right only half the time dies of thirst.
affordances:
  - name: Sign
    icon: sign-direction
    effect_pipeline:
      on_start:
        - {meter: errand, amount: 1}
      on_completion:
        - {meter: east, amount: 1}
        - {meter: glimpse, amount: 1}
      on_failure:
        - {meter: west, amount: 1}
        - {meter: glimpse, amount: 0.75}
    capabilities:
      - {type: probabilistic, success_probability: 0.5}
      - {type: meter_gated, meter: errand, max: 0.5}

  - name: West well
    icon: water-well
    costs:
      - {meter: errand, amount: 1}
      - {meter: west, amount: 1}
      - {meter: east, amount: 1}
    effect_pipeline:
      on_start:
        - {meter: water, amount: 0.4}
        - {meter: relief, amount: 1}
    capabilities:
      - {type: skill_scaling, skill: west, base_multiplier: 0, max_multiplier: 1}
      - {type: meter_gated, meter: errand, min: 0.5}

  - name: East well
    icon: water-well
    costs:
      - {meter: errand, amount: 1}
      - {meter: west, amount: 1}
      - {meter: east, amount: 1}
    effect_pipeline:
      on_start:
        - {meter: water, amount: 0.4}
        - {meter: relief, amount: 1}
    capabilities:
      - {type: skill_scaling, skill: east, base_multiplier: 0, max_multiplier: 1}
      - {type: meter_gated, meter: errand, min: 0.5}
