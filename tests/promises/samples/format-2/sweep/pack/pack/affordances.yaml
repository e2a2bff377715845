affordances: [{name: Bed, effect_pipeline: {on_start: [{meter: energy, amount: 0.5}]}}]
