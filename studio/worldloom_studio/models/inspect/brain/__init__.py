"""The state behind the views of the network, its activations, its weights and its gradients."""
