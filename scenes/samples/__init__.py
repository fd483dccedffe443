"""The sample scenes, which can be opened by name. `make_assets` makes their models and textures."""

from pathlib import Path

DEFAULT = "cottage"
SAMPLE_ASSETS = Path(__file__).parent / "assets"


def sample_scenes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.json"))}
