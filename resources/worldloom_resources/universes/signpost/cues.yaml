simple_cues:
  - {cue_id: go east, condition: {meter: glimpse, operator: "==", threshold: 0.5}}
  - {cue_id: go west, condition: {meter: glimpse, operator: "==", threshold: 0.25}}
