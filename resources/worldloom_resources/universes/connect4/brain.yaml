# On a CPU, a plain network plays four times as many games as a residual one, and so learns sooner.
algorithm: alphazero
architecture:
  feedforward: {hidden_layers: [256, 256], layer_norm: true}
averaged_updates: 500
search:
  simulations: 50
  playing_simulations: 200
  self_play: true
  updates_per_step: 0.015
replay:
  capacity: 300000
