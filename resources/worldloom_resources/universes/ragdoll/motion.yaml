clips:
  - {name: Stand, move: stand}
  - name: Walk
    move: walk
    stride: {speed: 1.0, period: 0.93, stance: 0.6, lift: 0.08, arm_swing: 18}
  - name: March
    move: turn
    stride: {speed: 0, period: 0.93, stance: 0.6, lift: 0.08, arm_swing: 8}
  - name: Catch
    move: recover
    stride: {speed: 0, period: 0.67, stance: 0.55, lift: 0.06, arm_swing: 0}
  - name: Run
    move: run
    lean: 6
    elbow: 45
    stride: {speed: 2.2, period: 0.67, stance: 0.35, lift: 0.14, arm_swing: 25}
  - {name: Crouch, move: crouch, sink: 0.21, lean: 20, elbow: 30}
  - name: Jump
    move: jump
    leap: {height: 0.16, dip: 0.16, rest: 0.3}
matching: {every: 0.15, margin: 0.3, blend: 0.2}
fading: {half_life: 1200, floor: 0.5}
