"""The renderers: a `DrawList` seen from a `View` in a `Setting` becomes a `Frame`."""
