"""Descriptive statistics for the results page of a study."""
