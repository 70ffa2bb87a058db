"""Derivatives through whole calls: forwards with `wrt`, backwards with `vjp`, and inside PyTorch and JAX."""
