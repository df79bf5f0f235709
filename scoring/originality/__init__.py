"""Originality predictors: `english` is the shipped model, and `custom` trains one from ratings."""
