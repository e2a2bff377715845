# Staying alive pays a little, and comfort pays the rest.
drive_as_code:
  extrinsic:
    type: constant_base_with_shaped_bonus
    base_reward: 0.5
    bar_bonuses:
      - {bar: comfort, scale: 1}
