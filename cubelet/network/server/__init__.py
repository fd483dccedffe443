"""Runs a world for others: takes their input, and sends them snapshots."""
