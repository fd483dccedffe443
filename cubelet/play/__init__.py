"""Plays an App on a display: the `loop` and the `viewer`'s keys."""
