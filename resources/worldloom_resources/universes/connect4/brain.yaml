algorithm: alphazero
architecture:
  type: residual
  residual: {channels: 32, blocks: 1, hidden_layers: [128]}
search:
  simulations: 50
  self_play: true
