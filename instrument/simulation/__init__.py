"""Simulated participants for piloting an analysis. There is no effect of the arm."""
