# Also try muzero and gumbel-muzero, which are not told the rules.
algorithm: alphazero
search:
  simulations: 32
  self_play: true
