"""The measures as predictors of the difficulty of Remote Associates items."""
