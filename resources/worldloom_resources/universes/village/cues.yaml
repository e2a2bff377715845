# What shows over the villager's head.
simple_cues:
  - {cue_id: hungry, condition: {meter: food, operator: "<", threshold: 0.3}}
  - {cue_id: tired, condition: {meter: energy, operator: "<", threshold: 0.3}}
  - {cue_id: unwell, condition: {meter: health, operator: "<", threshold: 0.4}}
