"""The Divergent Association Task (Olson et al., 2021): name ten unrelated nouns."""
