"""The Environment tab of a Gymnasium pack."""
