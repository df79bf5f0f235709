"""Admin views that are not tied to one model."""
