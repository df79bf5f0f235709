"""Independence and validity of the measures on human answers."""
