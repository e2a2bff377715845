architecture:
  type: recurrent
  recurrent:
    lstm: {hidden_size: 64}
    q_head: {hidden_sizes: [64]}
