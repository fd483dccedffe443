"""Starts the game. PyInstaller runs this file as a script, so it imports by full names."""

from pathlib import Path

from emberdeep import make_game

with make_game(Path.home() / ".emberdeep/save.json") as app:
    app.run(viewer_keys=False)
