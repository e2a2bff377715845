"""What the Environment tab offers for a Gymnasium pack."""
