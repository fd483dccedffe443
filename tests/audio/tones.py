"""Sound files and worlds for the tests."""

import wave

import numpy as np

from cubelet import App, Camera, Transform


def write_wav(path, samples, rate=44_100):
    """`samples` are (frames,) or (frames, 2), in 16-bit steps."""
    samples = np.asarray(samples).astype("<i2")
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.ndim, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return path


def stage(**options):
    """The camera is at the origin and faces +Z, so its right is -X."""
    app = App(size=(16, 16), threads=1, **options)
    app.world.spawn(Transform(), Camera(), name="Camera")
    return app
