"""Keeps outputs from replacing the files that their sources use."""

from collections.abc import Iterable
from pathlib import Path

from cubelet import opening
from cubelet.batch.shot import Shot
from cubelet.used_files import files_of
from cubelet_core.errors import AssetError, CubeletError
from cubelet_core.files import stamp_of


def conflicts(outputs: Iterable[Path], sources: Iterable[str], shot: Shot) -> dict[Path, str]:
    """An error message for each of the `outputs` that is a file which one of the `sources` uses."""
    existing = {output: stamp for output in outputs if (stamp := stamp_of(output))}
    if not existing:
        return {}
    # Stamps hold the inode, so they also match through links and where names ignore letter case.
    used_by = {stamp_of(file): source for source in sources for file in _dependencies(Path(source), shot)}
    return {
        output: f"{output}: not replaced, because {used_by[stamp]} uses it; write somewhere else"
        for output, stamp in existing.items()
        if stamp in used_by
    }


def check_outputs(outputs: Iterable[Path], source: str, shot: Shot) -> None:
    """Raise if writing the `outputs` would replace a file that the `source` uses."""
    if found := conflicts(outputs, [str(opening.locate(source))], shot):
        raise AssetError(found[min(found)])


def _dependencies(source: Path, shot: Shot) -> set[Path]:
    """The source and every file that it names, drawn or not."""
    try:
        return files_of(source, None if shot.assets is None else Path(shot.assets), confined=False).files
    except CubeletError:  # Rendering reports it.
        return {source}
