"""Admin pages in which researchers manage studies, participants and responses."""
