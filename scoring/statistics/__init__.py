"""Intervals, correlation, agreement and reliability, on plain arrays."""
