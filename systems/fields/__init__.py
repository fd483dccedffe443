"""Gives each `Fabric` and `SdfShape` its geometry, and offers it to physics as a ground."""
