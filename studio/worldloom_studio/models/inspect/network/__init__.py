"""The models of the network's views: its diagram, activations, weights and gradients."""
