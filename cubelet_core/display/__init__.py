"""Displays show frames and report input. They know nothing else."""
