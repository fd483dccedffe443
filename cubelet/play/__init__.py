"""Plays an App on a display: the `loop`, the `viewer`'s keys, and `reloading`."""
