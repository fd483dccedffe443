"""Collects the sample scenes and the names that `cubelet` imports on first use, and leaves Dask out."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

hiddenimports = collect_submodules("cubelet")
datas = collect_data_files("scenes", includes=["samples/*.json", "samples/assets/**/*"])
excludedimports = ["distributed"]
