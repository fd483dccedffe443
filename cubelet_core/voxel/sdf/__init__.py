"""Solids that are given by a signed distance function: their surfaces, fine patches of those, and rays."""
