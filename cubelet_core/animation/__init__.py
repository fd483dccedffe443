"""Poses many copies of a rig at once: samples clips, blends them, and works out node and joint matrices."""
