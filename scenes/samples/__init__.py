"""Sample scenes, and their assets."""
