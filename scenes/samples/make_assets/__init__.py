"""Makes the samples' models, textures and sounds: `python -m scenes.samples.make_assets`."""
