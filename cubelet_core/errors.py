"""The errors that bad input raises. Each message names the file, entity or field, and the cause."""


class CubeletError(Exception):
    """The base of every error that Cubelet raises for bad input."""


class AssetError(CubeletError):
    """A model, image or voxel file cannot be read or written."""


class MissingAssetError(AssetError):
    """The file that was asked for does not exist."""


class SceneError(CubeletError):
    """A scene file is faulty. `faults` has a line for each fault, with its file and place."""

    def __init__(self, *faults: str) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n".join(self.faults)


class EntityError(CubeletError, LookupError):
    """An entity, component or resource is not there."""


class InvalidValueError(CubeletError, ValueError):
    """A field or an argument has a value that it cannot take."""


class LimitError(CubeletError):
    """Input is past one of the stated limits."""


class PhysicsError(CubeletError):
    """A physics engine is not installed, or cannot do what it was asked."""


class RendererError(CubeletError):
    """The GPU renderer is not installed, or has no adapter that it can use."""


class DisplayError(CubeletError):
    """A display cannot be opened."""


class BatchError(CubeletError):
    """A batch's workers cannot be started or reached."""


class NetworkError(CubeletError):
    """A port cannot be listened on, or a server cannot be reached or refuses."""
