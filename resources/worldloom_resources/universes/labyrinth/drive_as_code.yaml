drive_as_code:
  extrinsic: {base_reward: 0}
  shaping:
    - {type: completion_bonus, name: oasis, affordance: Oasis, weight: 1}
  intrinsic:
    strategy: count_based  # or rnd, adaptive_rnd, icm
    base_weight: 1
