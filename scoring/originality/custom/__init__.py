"""`bisociate train`: an originality model from a lab's own ratings, in any language."""
