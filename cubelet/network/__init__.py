"""Shared worlds. `server/` owns the simulation, `client/` shows it, and the modules here are what both use.

An entity has the same id on the server and on every client.
"""
