"""The scene format: reading, checking and writing it. The sample scenes are in `samples/`."""
