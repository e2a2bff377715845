# A stage ends when the agent, without noise, passes more than 95 of 100 episodes.
# `kept` is how well it does at the weakest of the earlier stages.
curriculum:
  stages:
    - name: Standing
      overrides:
        task.practice.seconds: 2
        task.practice.importance: 0  # Recovery rehearses it too
      advance: [{metric: success, above: 0.95}]
    - name: Recovery
      overrides:
        task.pushes.speed: 0.5
        task.reward.balance: 0.3
        task.reward.velocity: 0.15
        task.reward.footwork: 0.6
        task.practice.importance: 3
      advance: [{metric: success, above: 0.95}]
    - name: Walking
      overrides:
        task.seconds: 12.5
        task.commands.moves: [walk]
        task.goal.distance: 10
        task.reward.progress: 0.3
        task.practice.seconds: 4
        task.practice.importance: 0.5
        brain.ppo.initial_spread: 0.28
      advance: [{metric: success, above: 0.95}]
    - name: Steering
      overrides:
        task.seconds: 25
        task.commands.moves: [walk]
        task.commands.targets: 3
        task.commands.pause: 1
        task.reward.progress: 0.1
        task.reward.facing: 0.2
        task.reward.turning: 0.2
        task.practice.seconds: 6
        task.practice.rehearsal: 0.5
        task.practice.importance: 0.5
        brain.ppo.initial_spread: 0.13
      advance: [{metric: success, above: 0.95}, {metric: kept, above: 0.95}]
    - name: Obstacles
      overrides:
        task.seconds: 30
        task.commands.moves: [walk]
        task.commands.targets: 2
        task.commands.distance: [5, 7]
        task.terrain.obstacles: 6
        task.reward.progress: 0.1
        task.reward.facing: 0.3
        task.reward.turning: 0.2
        task.practice.seconds: 7
        task.practice.rehearsal: 0.4
        brain.ppo.initial_spread: 0.13
      advance: [{metric: success, above: 0.95}]
    - name: Terrain
      overrides:
        task.seconds: 20
        task.commands.moves: [walk]
        task.commands.targets: 2
        task.terrain.slopes: [5, 10, 15, 20, 25, 30]
        task.terrain.roughness: 0.04
        task.reward.progress: 0.2
        task.reward.imitation: 0.1
        task.practice.rehearsal: 0.4
        task.practice.importance: 2
        brain.ppo.initial_spread: 0.14
      advance: [{metric: success, above: 0.95}]
    - name: Locomotion
      overrides:
        task.seconds: 8
        task.commands.moves: [run, jump, turn, crouch]
        task.commands.pause: 1.5
        task.reward.height: 0.2
        task.reward.turning: 0.15
        task.reward.air: 1.5
        task.reward.progress: 0.3
        task.practice.rehearsal: 0.45
        brain.ppo.initial_spread: 0.22
