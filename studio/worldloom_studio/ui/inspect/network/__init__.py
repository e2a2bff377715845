"""Views of the inspected network: its diagram, activations, weights and gradients."""
