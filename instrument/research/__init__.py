"""Research outputs of a study: exports, the results page and the classroom projector."""
