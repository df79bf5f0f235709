"""Retrain the English model. Only this package needs PyTorch: install the `train` extra."""
