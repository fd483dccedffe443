"""Paths for those who walk, over a layered heightfield of the colliders, as in Recast's first stages."""
