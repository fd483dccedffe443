"""Collects what Cubelet loads by name, and leaves out the large libraries that a game need not have."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, logger

# The builds of the kernels and the readers of mesh files are imported by name.
hiddenimports = collect_submodules("cubelet_core", lambda name: "__pyinstaller" not in name)
datas = collect_data_files("cubelet_core", includes=["**/*.wgsl", "**/page/*"])

# A game that imports one of these, or names it with --hidden-import, still gets it.
excludedimports = ["pybullet", "wgpu", "imageio_ffmpeg"]
logger.info("Cubelet: physics runs on Rapier, unless you add --hidden-import pybullet")
