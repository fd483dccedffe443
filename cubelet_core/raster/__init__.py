"""The renderers: a `DrawList` seen from a `View` in a `RenderSettings` becomes a `Frame`."""
