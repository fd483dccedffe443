"""The systems. `plugins.py` lists them in the order of a step and a frame."""
