"""Independence of the measures on random answers."""
