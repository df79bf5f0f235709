"""Optimistic locking for every edit form of the admin, with a three-way merge on a conflict."""
