description: A humanoid that learns to stand, walk and run. Shove it.
bones:  # metres and kilograms
  pelvis: {length: 0.2, width: 0.2, mass: 10}
  spine: {length: 0.48, width: 0.25, mass: 17}
  head: {length: 0.24, width: 0.19, mass: 4.5}
  shoulder: {length: 0.2, width: 0.11, mass: 1.5}
  upper_arm: {length: 0.28, width: 0.085, mass: 1.7}
  lower_arm: {length: 0.24, width: 0.07, mass: 1}
  hand: {length: 0.15, width: 0.075, mass: 0.4}
  upper_leg: {length: 0.42, width: 0.135, mass: 6.5}
  lower_leg: {length: 0.42, width: 0.1, mass: 3}
  foot: {length: 0.3, width: 0.12, mass: 1}
joints:  # degrees and N·m
  waist_pitch: {limits: [-30, 60], rest: 0, strength: 150, stiffness: 400, damping: 25}
  waist_roll: {limits: [-30, 30], rest: 0, strength: 150, stiffness: 400, damping: 25}
  shoulder: {limits: [-70, 160], rest: 0, strength: 40, stiffness: 60, damping: 5}
  elbow: {limits: [0, 140], rest: 17, strength: 30, stiffness: 40, damping: 3}
  hip_pitch: {limits: [-40, 120], rest: 11, strength: 200, stiffness: 400, damping: 20}
  hip_roll: {limits: [-25, 45], rest: 3, strength: 150, stiffness: 400, damping: 20}
  hip_yaw: {limits: [-40, 45], rest: 0, strength: 80, stiffness: 150, damping: 8}
  knee: {limits: [0, 140], rest: 22, strength: 250, stiffness: 400, damping: 15}
  ankle_pitch: {limits: [-50, 50], rest: 11, strength: 140, stiffness: 250, damping: 12}
  ankle_roll: {limits: [-30, 30], rest: -3, strength: 50, stiffness: 100, damping: 6}
