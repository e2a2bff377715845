# On a CPU, a plain network plays five times as many games as a residual one, and is the stronger after half an hour.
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
