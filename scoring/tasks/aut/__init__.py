"""The Alternative Uses task: list unusual uses for an object."""
