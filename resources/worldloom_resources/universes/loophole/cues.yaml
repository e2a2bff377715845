simple_cues:
  - {cue_id: poisoned, condition: {meter: health, operator: "<", threshold: 0.6}}
