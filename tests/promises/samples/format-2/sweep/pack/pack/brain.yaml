architecture: {feedforward: {hidden_layers: [4]}}
ppo: {horizon: 8}
