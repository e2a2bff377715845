# The first lesson. Each stage in training.yaml overrides what differs in its own.
seconds: 10
start: {joints: 6, tilt: 3, speed: 0.2}
commands:
  moves: [stand]
reward:
  alive: 0.1
  upright: 0.15
  height: 0.05
  velocity: 0.35
  facing: 0.1
  turning: 0.05
  imitation: 0.2
  footwork: 0.2
  slip: 0.05
  jerk: 0.2
  energy: 0.05
practice: {rehearsal: 0.25, drills: 0.8, seconds: 5}
