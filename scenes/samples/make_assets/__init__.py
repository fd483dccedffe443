"""Makes the samples' models and textures: `python -m scenes.samples.make_assets`."""
