"""Cubelet beside its peers. `make bench` runs them all."""
