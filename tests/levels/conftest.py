import json

import pytest

from tests.physics.conftest import engine  # noqa: F401


@pytest.fixture
def scene(tmp_path):
    """Writes a scene under a temporary folder. Entities are given as name=components."""

    def write(file, entities, **document):
        listed = [
            {"name": name, "parent": parts.pop("parent", None), "components": parts}
            for name, parts in ((name, dict(parts)) for name, parts in entities.items())
        ]
        (path := tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"entities": listed, **document}))
        return path

    return write
