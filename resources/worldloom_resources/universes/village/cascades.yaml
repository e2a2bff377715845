# Hunger drains the other needs: below the threshold, the emptier the faster.
cascades:
  - {source: food, target: energy, threshold: 0.3, strength: 0.02}
  - {source: food, target: health, threshold: 0.3, strength: 0.02}
