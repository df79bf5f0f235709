"""Sensitivity of alignment to the number, seed and vocabulary of its foils."""
