observation: full  # or original
actions: joint_targets  # or bone_impulses
joint_targets:  # degrees from the standing pose
  waist_pitch: {range: [-25, 25]}
  waist_roll: {range: [-15, 15]}
  shoulder: {range: [-35, 35]}
  elbow: {range: [-15, 50]}
  hip_pitch: {range: [-50, 60]}
  hip_roll: {range: [-22, 22]}
  hip_yaw: {range: [-25, 25]}
  knee: {range: [-35, 70]}
  ankle_pitch: {range: [-45, 45]}
  ankle_roll: {range: [-18, 18]}
