"""The renderers: a `DrawList` seen from a `View` with `RenderSettings` becomes a `Frame`."""
